"""Chan and Vese's active contour without edges, as a baseline."""

import numpy as np
from pydantic import Field
from skimage.segmentation import chan_vese as evolve

from segmentation.arrays import Mask, Plane
from segmentation.methods.base import Method, Segmentation, Stage
from segmentation.photo import Photo
from segmentation.preprocess.params import BASELINE_STEPS, PipelineParams
from segmentation.preprocess.pipeline import Picked, Prepared, outline
from segmentation.preprocess.planes import mean_within, squared_radius


class ChanVeseParams(PipelineParams):
    length_penalty: float = Field(0.1, ge=0, le=1, description="The cost of a long outline.")
    iterations: int = Field(60, ge=1, le=300, description="The most steps that the level set takes.")


def chan_vese(photo: Photo, params: ChanVeseParams) -> Segmentation:
    """Evolve an ellipse in the middle of the photo until it parts a dark region from a light one."""
    return outline(photo, params, _from_ellipse)


def _from_ellipse(image: Prepared, params: ChanVeseParams) -> Picked:
    start = (0.5 - np.sqrt(squared_radius(image.plane.shape))) / 2
    region = brighter_phase(1 - image.plane, start, length_penalty=params.length_penalty, iterations=params.iterations)
    return region, (Stage("Start", start > 0), Stage("Level set", region))


def brighter_phase(
    plane: Plane, start: Plane, *, length_penalty: float, iterations: int, inside_cost: float = 1
) -> Mask:
    """Evolve the level set `start`, and return whichever of its two sides is brighter in `plane`."""
    inside: Mask = evolve(
        plane, mu=length_penalty, lambda1=inside_cost, max_num_iter=iterations, dt=2, init_level_set=start
    )
    return inside if mean_within(plane, inside) >= mean_within(plane, ~inside) else ~inside


CHAN_VESE = Method(
    "Chan–Vese",
    "A region-based level set on grey, started from an ellipse.",
    chan_vese,
    ChanVeseParams(**BASELINE_STEPS),
)

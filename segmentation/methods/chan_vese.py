"""Chan and Vese's active contour without edges, as a baseline."""

import numpy as np
from pydantic import Field
from skimage.segmentation import chan_vese as evolve

from segmentation.arrays import Plane
from segmentation.methods.base import Method, Segmentation, Stage
from segmentation.photo import Photo
from segmentation.preprocess.histogram import histogram, otsu_threshold
from segmentation.preprocess.params import BASELINE_STEPS, PipelineParams
from segmentation.preprocess.pipeline import Picked, Prepared, outline


class ChanVeseParams(PipelineParams):
    length_penalty: float = Field(0.05, ge=0, le=1, description="The cost of a long outline.")
    iterations: int = Field(60, ge=1, le=300, description="The most steps that the level set takes.")


def chan_vese(photo: Photo, params: ChanVeseParams) -> Segmentation:
    """Evolve a contour until it parts a dark region from a light one."""
    return outline(photo, params, _darker_phase)


def _darker_phase(image: Prepared, params: ChanVeseParams) -> Picked:
    return brighter_phase(
        1 - image.plane, image.weights, length_penalty=params.length_penalty, iterations=params.iterations
    )


def brighter_phase(
    plane: Plane, weights: Plane, *, length_penalty: float, iterations: int, inside_cost: float = 1
) -> Picked:
    """Return the brighter side of a level set. It starts at Otsu's threshold; from a fixed shape it often sticks."""
    start = plane - np.float32(otsu_threshold(histogram(plane, weights)))
    inside = evolve(plane, mu=length_penalty, lambda1=inside_cost, max_num_iter=iterations, dt=2, init_level_set=start)
    return inside, (Stage("Start", start > 0), Stage("Level set", inside))


CHAN_VESE = Method(
    "Chan–Vese",
    "A region-based level set on grey.",
    chan_vese,
    ChanVeseParams(**BASELINE_STEPS),
)

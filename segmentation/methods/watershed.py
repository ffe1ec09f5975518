"""Marker-controlled watershed, as a baseline."""

import numpy as np
from pydantic import Field
from skimage.segmentation import watershed as flood

from segmentation.methods.base import Method, Segmentation, Stage
from segmentation.photo import Photo
from segmentation.preprocess.histogram import histogram, otsu_threshold
from segmentation.preprocess.params import BASELINE_STEPS, PipelineParams
from segmentation.preprocess.pipeline import Picked, Prepared, outline
from segmentation.preprocess.planes import gradient, mean_within, rescale

SKIN, LESION = 1, 2


class WatershedParams(PipelineParams):
    doubt: float = Field(
        0.8,
        ge=0,
        le=1,
        description="Pixels between Otsu's threshold and this share of the way to their class's mean get no marker.",
    )


def watershed(photo: Photo, params: WatershedParams) -> Segmentation:
    """Flood the gradient from clearly dark and clearly light pixels, and outline what the dark ones reach."""
    return outline(photo, params, _flood_from_markers)


def _flood_from_markers(image: Prepared, params: WatershedParams) -> Picked:
    plane, field = image.plane, image.weights > 0
    cut_off = otsu_threshold(histogram(plane, image.weights))
    dark, light = mean_within(plane, field & (plane < cut_off)), mean_within(plane, field & (plane >= cut_off))
    markers = np.zeros(plane.shape, np.uint8)
    markers[plane >= cut_off + params.doubt * (light - cut_off)] = SKIN
    markers[plane <= cut_off - params.doubt * (cut_off - dark)] = LESION
    relief = rescale(gradient(plane))
    basin = flood(relief, markers) == LESION
    return basin, (Stage("Gradient", relief), Stage("Markers", markers, "labels"), Stage("Lesion basin", basin))


WATERSHED = Method(
    "Watershed", "The grey gradient, flooded from dark and light markers.", watershed, WatershedParams(**BASELINE_STEPS)
)

"""Automatic thresholding: the first paper's section 5.1, without its closing OR with the ground truth."""

from typing import Literal, cast

import cv2
import numpy as np
from pydantic import Field

from segmentation.arrays import Plane
from segmentation.methods.base import Method, Segmentation, Stage
from segmentation.methods.defaults import TUNED_ON, TUNED_VALUES
from segmentation.photo import Photo
from segmentation.preprocess.histogram import histogram, otsu_threshold
from segmentation.preprocess.params import NO_SHARED_STEPS, NOT_TUNED, PipelineParams
from segmentation.preprocess.pipeline import Picked, Prepared, outline

LEAST_SHARE = 0.05
"""A tile has a threshold of its own if this share of it lies on each side of the overall one."""


class ThresholdParams(PipelineParams):
    scope: Literal["global", "local"] = Field(
        "global", json_schema_extra=NOT_TUNED, description="One threshold for the photo, or one for each tile, blended."
    )
    tiles: int = Field(
        4, ge=2, le=8, json_schema_extra=NOT_TUNED, description="Tiles along each side, for a local threshold."
    )
    bias: float = Field(0.04, ge=-0.2, le=0.2, description="Added to Otsu's threshold; more takes in paler pixels.")


def threshold(photo: Photo, params: ThresholdParams) -> Segmentation:
    """Outline the pixels darker than Otsu's threshold."""
    return outline(photo, params, _below_threshold)


def _below_threshold(image: Prepared, params: ThresholdParams) -> Picked:
    counts = histogram(image.plane, image.weights)
    cut_off = otsu_threshold(counts)
    stages = [Stage("Histogram and threshold", counts, "histogram", (cut_off + params.bias,))]
    if params.scope == "local":
        levels = local_thresholds(image.plane, image.weights, params.tiles, cut_off)
        stages.append(Stage("Local thresholds", levels))
        dark = image.plane < levels + params.bias
    else:
        dark = image.plane < cut_off + params.bias
    return dark, (*stages, Stage("Below the threshold", dark))


def local_thresholds(plane: Plane, weights: Plane, tiles: int, overall: float) -> Plane:
    """Return Otsu's threshold of each tile, blended between the tiles' centres.

    Otsu's rule would split even a tile of plain skin, so a tile that lies on one side of `overall` keeps that.
    """
    levels = np.full((tiles, tiles), overall, np.float32)
    rows, columns = (np.linspace(0, side, tiles + 1).astype(int) for side in plane.shape)
    for row, column in np.ndindex(tiles, tiles):
        tile = np.s_[rows[row] : rows[row + 1], columns[column] : columns[column + 1]]
        if LEAST_SHARE < (plane[tile] < overall).mean() < 1 - LEAST_SHARE:
            levels[row, column] = otsu_threshold(histogram(plane[tile], weights[tile])) or overall
    return cast(Plane, cv2.resize(levels, plane.shape[::-1], interpolation=cv2.INTER_LINEAR))


TUNED = Method(
    "Threshold (tuned)",
    "Otsu's threshold on darkness against the surrounding skin, with hair and frames removed.",
    threshold,
    ThresholdParams(**TUNED_VALUES["threshold"]),
    fitted_on=TUNED_ON,
)
PAPER = Method(
    "Threshold (as published)",
    "Grey, contrast stretch, Otsu's threshold, and the filled region at the centre.",
    threshold,
    ThresholdParams(
        **NO_SHARED_STEPS | {"channel": "grey", "saturate": 1, "one_region": True, "centre_pull": 30, "fill": True},
        bias=0,
    ),
)

"""Automatic thresholding."""

from segmentation.methods.base import Method, Segmentation, Stage
from segmentation.photo import Photo
from segmentation.preprocess.histogram import histogram, otsu_level
from segmentation.preprocess.pipeline import PipelineParams, finish, prepare


def threshold(photo: Photo, params: PipelineParams) -> Segmentation:
    prepared = prepare(photo, params)
    counts = histogram(prepared.plane, prepared.weights)
    level = otsu_level(counts)
    return finish(prepared.plane < level, prepared, params, Stage("Histogram", counts, "histogram", (level,)))


TUNED = Method("Threshold (tuned)", "Otsu's threshold after pre-processing.", threshold, PipelineParams())
PAPER = Method(
    "Threshold (as published)",
    "Otsu's threshold on grey.",
    threshold,
    PipelineParams(channel="grey", smoothing=0, centre_weight=0, margin=0),
)

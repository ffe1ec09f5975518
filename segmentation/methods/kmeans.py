"""K-means clustering."""

import numpy as np
from sklearn.cluster import KMeans

from segmentation.methods.base import Method, Segmentation, Stage
from segmentation.photo import Photo
from segmentation.preprocess.pipeline import PipelineParams, finish, prepare


def kmeans(photo: Photo, params: PipelineParams) -> Segmentation:
    prepared = prepare(photo, params)
    sample = prepared.plane[::4, ::4].reshape(-1, 1)
    level = 0.0
    if np.ptp(sample) > 0:
        model = KMeans(2, n_init=1, random_state=0).fit(sample, sample_weight=prepared.weights[::4, ::4].ravel())
        level = model.cluster_centers_.mean()
    dark = prepared.plane < level
    return finish(dark, prepared, params, Stage("Clusters", dark.astype(np.uint8), "labels"))


TUNED = Method("K-means (tuned)", "K-means after pre-processing.", kmeans, PipelineParams())
PAPER = Method(
    "K-means (as published)",
    "K-means on grey.",
    kmeans,
    PipelineParams(channel="grey", smoothing=0, centre_weight=0, margin=0),
)

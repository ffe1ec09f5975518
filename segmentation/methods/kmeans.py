"""K-means clustering: the first paper's section 5.2."""

import numpy as np
from pydantic import Field
from sklearn.cluster import KMeans

from segmentation.methods.base import Method, Segmentation, Stage
from segmentation.methods.defaults import TUNED_ON, TUNED_VALUES
from segmentation.photo import Photo
from segmentation.preprocess.frame import dark_frame
from segmentation.preprocess.params import NO_SHARED_STEPS, PipelineParams, switch
from segmentation.preprocess.pipeline import Picked, Prepared, outline
from segmentation.preprocess.planes import mean_within, squared_radius

SAMPLE = 1500
"""The centres are fitted to so many pixels, drawn by their weights."""
CENTRE_WEIGHT = 4
"""How steeply a pixel counts for less towards the corners, in telling which cluster they are."""


class KmeansParams(PipelineParams):
    colour_share: float = Field(
        0.3, ge=0, le=2, description="How much red, green and blue count beside darkness; 0 clusters darkness alone."
    )
    flip: bool = switch(False, "Take the lighter cluster as the lesion.")


def kmeans(photo: Photo, params: KmeansParams) -> Segmentation:
    """Outline the darker of the two clusters that are not the photo's dark corners."""
    return outline(photo, params, _lesion_cluster)


def _lesion_cluster(image: Prepared, params: KmeansParams) -> Picked:
    features = np.dstack([image.plane, image.pixels * np.float32(params.colour_share / 255)]).reshape(-1, 4)
    running = image.weights.cumsum(dtype=np.float64)
    sample = features[np.searchsorted(running, (np.arange(SAMPLE) + 0.5) / SAMPLE * running[-1])]
    # Corners that are masked out have no pixel in the sample, and so need no cluster.
    corners = np.zeros(image.plane.shape, bool) if params.mask_frame else dark_frame(image.pixels)
    count = min(3 if corners.any() else 2, len(np.unique(sample[:, 0])))
    centres = KMeans(count, n_init=1, random_state=0).fit(sample).cluster_centers_
    centres = centres[centres[:, 0].argsort()]
    labels = ((centres**2).sum(axis=1) - 2 * features @ centres.T).argmin(axis=1).reshape(image.plane.shape)

    candidates = list(range(count))
    if count == 3:
        # The corners may be darker or lighter than the lesion, or share its cluster; they always lie further out.
        radius = squared_radius(image.plane.shape)
        central = [mean_within(np.exp(-CENTRE_WEIGHT * radius), (labels == each) & ~corners) for each in (0, 1)]
        candidates.remove(int(np.argmin(central)))
    lesion = (labels == candidates[-1 if params.flip else 0]) & ~corners & (count > 1)
    return lesion, (Stage("Clusters", labels, "labels"), Stage("Lesion cluster", lesion))


TUNED = Method(
    "K-means (tuned)",
    "K-means on colour and on darkness against the surrounding skin, with hair and frames removed.",
    kmeans,
    KmeansParams(**TUNED_VALUES["kmeans"]),
    fitted_on=TUNED_ON,
)
PAPER = Method(
    "K-means (as published)",
    "K-means on grey, with a third cluster for dark corners and no clean-up.",
    kmeans,
    KmeansParams(**NO_SHARED_STEPS | {"channel": "grey", "colour_share": 0}),
)

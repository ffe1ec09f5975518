"""Fuzzy c-means, as a baseline."""

from pydantic import Field

from segmentation.methods.base import Method, Segmentation, Stage
from segmentation.neutrosophic.cmeans import c_means
from segmentation.photo import Photo
from segmentation.preprocess.histogram import bin_of, histogram
from segmentation.preprocess.params import BASELINE_STEPS, PipelineParams
from segmentation.preprocess.pipeline import Picked, Prepared, outline


class FcmParams(PipelineParams):
    clusters: int = Field(2, ge=2, le=5, description="Number of clusters; all but the lightest are lesion.")
    m: float = Field(2, ge=1.5, le=3, description="Fuzziness of the memberships.")


def fcm(photo: Photo, params: FcmParams) -> Segmentation:
    """Outline the pixels that do not belong most to the lightest cluster."""
    return outline(photo, params, _darker_clusters)


def _darker_clusters(image: Prepared, params: FcmParams) -> Picked:
    counts = histogram(image.plane, image.weights)
    clusters = c_means(counts, params.clusters, fuzziness=params.m, indeterminacy_weight=None, tolerance=0.001)
    labels = clusters.truth.argmax(axis=0).take(bin_of(image.plane))
    centres = Stage("Histogram and centres", counts, "histogram", tuple(clusters.centres.tolist()))
    return labels < params.clusters - 1, (centres, Stage("Clusters", labels, "labels"))


FCM = Method("Fuzzy c-means", "Fuzzy c-means on grey levels.", fcm, FcmParams(**BASELINE_STEPS))

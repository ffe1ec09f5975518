"""NCARG: neutrosophic clustering and adaptive region growing (Guo, Ashour and Smarandache, 2018)."""

import numpy as np
from pydantic import Field

from segmentation.methods.base import Method, Segmentation, Stage
from segmentation.methods.defaults import TUNED_ON, TUNED_VALUES
from segmentation.neutrosophic.cmeans import c_means
from segmentation.neutrosophic.growing import grow_region
from segmentation.neutrosophic.indeterminacy import indeterminacy_filter, neutrosophic_map
from segmentation.photo import Photo
from segmentation.preprocess.histogram import bin_of, histogram
from segmentation.preprocess.params import NO_SHARED_STEPS, NOT_TUNED, PipelineParams, switch
from segmentation.preprocess.pipeline import Picked, Prepared, outline
from segmentation.preprocess.planes import mean_within


class NcargParams(PipelineParams):
    scales: int = Field(
        1, ge=0, le=2, json_schema_extra=NOT_TUNED, description="Shearlet scales; 0 leaves the transform out."
    )
    filter: bool = switch(True, "Apply the indeterminacy filter.")
    r: float = Field(1, ge=0, le=3, description="The filter's σ is r·I + q working pixels, where I is indeterminacy.")
    q: float = Field(0.05, ge=0, le=1, description="The filter's σ where nothing is indeterminate.")
    clusters: int = Field(3, ge=2, le=5, description="Number of clusters.")
    m: float = Field(2, ge=1.5, le=3, json_schema_extra=NOT_TUNED, description="Fuzziness of the memberships.")
    w2: float = Field(
        0.7, ge=0.05, le=0.95, description="Weight of the indeterminate set; the true sets have w1 = 1 − w2."
    )
    epsilon: float = Field(
        0.001,
        ge=0.0001,
        le=0.1,
        json_schema_extra=NOT_TUNED,
        description="Clustering ends when no membership changes by this much.",
    )
    grow: bool = switch(True, "Grow the darkest cluster.")
    reach: float = Field(
        0.5, ge=0.1, le=0.9, description="Grow only into pixels this share of the way from the core's level to skin's."
    )
    settled: float = Field(0.001, ge=0, le=0.02, description="Growing ends when the contrast ratio falls to this.")


def ncarg(photo: Photo, params: NcargParams) -> Segmentation:
    """Outline a lesion by neutrosophic clustering and adaptive region growing."""
    return outline(photo, params, _cluster_and_grow)


def _cluster_and_grow(image: Prepared, params: NcargParams) -> Picked:
    truth, indeterminacy = neutrosophic_map(image.plane, params.scales)
    stages = [Stage("Truth (T)", truth), Stage("Indeterminacy (I)", indeterminacy)]
    if params.filter:
        (truth,) = indeterminacy_filter([truth], indeterminacy, slope=params.r, floor=params.q)
        stages.append(Stage("T, filtered", truth))

    counts = histogram(truth, image.weights)
    clusters = c_means(
        counts, params.clusters, fuzziness=params.m, indeterminacy_weight=params.w2, tolerance=params.epsilon
    )
    memberships = list(clusters.truth.astype(np.float32).take(bin_of(truth), axis=1))
    if params.filter:
        memberships = indeterminacy_filter(memberships, indeterminacy, slope=params.r, floor=params.q)
    labels = np.argmax(memberships, axis=0)
    region = labels == 0
    stages += [
        Stage("Histogram and centres", counts, "histogram", tuple(clusters.centres.tolist())),
        Stage("Clusters", labels, "labels"),
        Stage("Seed", region),
    ]

    if params.grow:
        # The paper gives no stop rule, and growing until the ratio settles floods the image.
        core = mean_within(truth, region)
        bound = core + params.reach * (float(clusters.centres[-1]) - core)
        region = grow_region(region, truth, truth < bound, settled=params.settled)
        stages.append(Stage("Grown region", region))
    return region, tuple(stages)


TUNED = Method(
    "NCARG (tuned)",
    "Neutrosophic clustering and region growing on darkness against the surrounding skin.",
    ncarg,
    NcargParams(**TUNED_VALUES["ncarg"]),
    fitted_on=TUNED_ON,
)
PAPER = Method(
    "NCARG (as published)",
    "Red channel, shearlets, indeterminacy filter, neutrosophic c-means, region growing, largest region.",
    ncarg,
    NcargParams(**NO_SHARED_STEPS | {"channel": "red", "scales": 2, "one_region": True}, r=1, q=0.05, w2=0.25),
)

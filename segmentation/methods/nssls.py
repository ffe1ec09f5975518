"""NSSLS: a level set on a neutrosophic similarity score. A reconstruction from the NCARG paper's one paragraph."""

import numpy as np
from pydantic import Field

from segmentation.methods.base import Method, Segmentation, Stage
from segmentation.methods.chan_vese import brighter_phase
from segmentation.methods.defaults import TUNED_ON, TUNED_VALUES
from segmentation.neutrosophic.similarity import similarity_scores
from segmentation.photo import Photo
from segmentation.preprocess.params import NOT_TUNED, PipelineParams
from segmentation.preprocess.pipeline import Picked, Prepared, outline


class NsslsParams(PipelineParams):
    window: int = Field(2, ge=1, le=6, description="Radius for the local mean and homogeneity, in working pixels.")
    length_penalty: float = Field(0.05, ge=0, le=0.5, description="The level set's cost for a long outline.")
    lesion_cost: float = Field(
        1.8, ge=0.2, le=4, description="The level set's cost for unevenness inside, against 1 outside; less takes more."
    )
    iterations: int = Field(
        8, ge=1, le=200, json_schema_extra=NOT_TUNED, description="The most steps that the level set takes."
    )


def nssls(photo: Photo, params: NsslsParams) -> Segmentation:
    """Outline the pixels most like an ideal lesion with a region-based level set."""
    return outline(photo, params, _level_set_on_similarity)


def _level_set_on_similarity(image: Prepared, params: NsslsParams) -> Picked:
    scores = similarity_scores(image.plane, params.window)
    score = np.mean(list(scores.values()), axis=0)
    region, level_set = brighter_phase(
        score,
        image.weights,
        length_penalty=params.length_penalty,
        inside_cost=params.lesion_cost,
        iterations=params.iterations,
    )
    stages = [Stage(f"Score: {name.lower()}", each) for name, each in scores.items()]
    return region, (*stages, Stage("Mean score", score), *level_set)


NSSLS = Method(
    "NSSLS (reconstructed, tuned)",
    "A level set on a neutrosophic similarity score, with NCARG's pre-processing.",
    nssls,
    NsslsParams(**TUNED_VALUES["nssls"]),
    fitted_on=TUNED_ON,
)

"""Predict an outline's Jaccard without a reference."""

from typing import NamedTuple

import numpy as np

from segmentation.arrays import Plane, sigmoid
from segmentation.methods.network.inference import Inference

SURE = 2.2
"""The logit of a probability of 0.9."""


class Evidence(NamedTuple):
    """Signs of a good outline, each from 0 to 1."""

    stability: float
    """The stability score: the area that is surely lesion over the area that may be."""
    rating: float
    """The network's own estimate."""


# A logistic curve through these signs, as `python -m training.calibrate` fits it on ISIC 2017 validation.
INTERCEPT, WEIGHTS = -2.888, Evidence(stability=2.335, rating=3.308)


def gather_evidence(logit: Plane, first: Inference, second: Inference) -> Evidence:
    """Judge the map `logit`, which was made from two passes, or from the same one twice."""
    stability = np.count_nonzero(logit > SURE) / max(int(np.count_nonzero(logit > -SURE)), 1)
    return Evidence(float(stability), (first.rating + second.rating) / 2)


def expected_jaccard(evidence: Evidence) -> float:
    """Weigh the evidence."""
    return float(sigmoid(INTERCEPT + np.dot(WEIGHTS, evidence)))

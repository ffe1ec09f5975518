"""The metrics that follow from counting pixels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from segmentation.arrays import Mask
from segmentation.metrics.bits import Bits, area
from segmentation.metrics.table import JACCARD_CUT_OFF, METRICS


class Counts(NamedTuple):
    """True and false positives, false and true negatives."""

    tp: int
    fp: int
    fn: int
    tn: int


def count_pixels(truth: Bits, prediction: Bits, pixels: int) -> Counts:
    """Compare two packed masks of `pixels` pixels each."""
    tp = area(truth & prediction)
    fp, fn = area(prediction) - tp, area(truth) - tp
    return Counts(tp, fp, fn, pixels - tp - fp - fn)


def overlap_metrics(counts: ArrayLike) -> dict[str, NDArray[np.float64]]:
    """Return the metrics of TP, FP, FN and TN, which lie along the first axis. A ratio with no denominator is NaN."""
    tp, fp, fn, tn = np.asarray(counts, dtype=np.float64)
    union, reference = tp + fp + fn, tp + fn
    with np.errstate(divide="ignore", invalid="ignore"):
        overlap = tp / union
        values = {
            "jaccard": overlap,
            "dice": 2 * tp / (union + tp),
            "thresholded_jaccard": np.where(overlap < JACCARD_CUT_OFF, 0.0, overlap),
            "accuracy": (tp + tn) / (union + tn),
            "sensitivity": tp / reference,
            "specificity": tn / (tn + fp),
            "precision": np.where(tp + fp == 0, 0.0, tp / (tp + fp)),
            "hammoude": (fp + fn) / union,
            "fpr": np.where(reference == 0, np.nan, fp / reference),
            "border_error": np.where(reference == 0, np.nan, (fp + fn) / reference),
        }
    # Two empty masks agree perfectly.
    return {key: np.where(union == 0, float(METRICS[key].higher_is_better), value) for key, value in values.items()}


def jaccard(first: Mask, second: Mask) -> float:
    """Return the Jaccard of two masks of one size, where no other metric is wanted. Two empty ones agree."""
    either = np.count_nonzero(first | second)
    return float(np.count_nonzero(first & second) / either) if either else 1.0

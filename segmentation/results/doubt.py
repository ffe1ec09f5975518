"""Which cases most need a person's eye. No mask file is opened: pixel counts and outlines are enough."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import cv2
import numpy as np

from segmentation.outlines import Outline
from segmentation.results.attributes import Flags, Indices
from segmentation.results.scores import Scores
from segmentation.statistics.summaries import Values

GRID = 64
"""Methods are compared with each other on a grid of this side."""

# Both were chosen on ISIC 2017 `validation`, with references swapped at random.
AGREEMENT_WEIGHT = 0.5
LEFT_OUT_WEIGHT = 3**0.5


def doubtful_references(scores: Scores, agreements: Values) -> Indices:
    """Return the cases that have a score, the most suspect reference first."""
    counts = (scores.viewed(missing_as_empty=True, as_corrected=True).column(key) for key in ("tp", "fp", "fn"))
    suspect, cases = suspicion(agreements, *counts), np.flatnonzero(scores.scored)
    return cases[np.argsort(-suspect[cases], kind="stable")]


def doubtful_outlines(scores: Scores, agreements: Values) -> Indices:
    """Return the cases that have no score, the least confident outline first."""
    cases, nothing = np.flatnonzero(~scores.scored), scores.failed | scores.empty | scores.missing
    return cases[np.argsort(_confidence(scores.column("confidence"), nothing, agreements)[cases], kind="stable")]


def _confidence(confidences: Values, nothing: Flags, agreements: Values) -> Values:
    """The confidence of the first method that rates itself, and without one, the methods' agreement."""
    for rated, missing in zip(confidences, nothing, strict=True):
        if not np.isnan(rated).all():
            return np.where(missing, -1, np.where(np.isnan(rated), agreements, rated))
    return np.where(nothing.all(axis=0), -1, agreements)


def suspicion(agreements: Values, tp: Values, fp: Values, fn: Values) -> Values:
    """Highest where the methods agree and none comes near the reference. The counts are methods × cases.

    Careful people differ in how wide a margin they draw. So a reference is forgiven for lying round an outline
    or within it, and blamed more for lesion that it leaves out than for skin that it takes in.
    """
    overlap = tp / np.maximum(tp + fp * LEFT_OUT_WEIGHT + fn / LEFT_OUT_WEIGHT, 1)
    nesting = tp / np.maximum(tp + np.minimum(fp, fn), 1)
    closeness = np.fmax.reduce(np.where(tp + fp + fn == 0, 2, overlap + nesting), axis=0)
    return np.asarray(AGREEMENT_WEIGHT * agreements - closeness)


def agreement(outlines: Iterable[Outline]) -> float:
    """Return the mean Jaccard between pairs of outlines, or 0 if there is no pair."""
    pairs: Sequence[tuple[int, int]] = list(combinations(map(_on_grid, outlines), 2))
    return sum((a & b).bit_count() / ((a | b).bit_count() or 1) for a, b in pairs) / (len(pairs) or 1)


def _on_grid(outline: Outline) -> int:
    """Return a bit for each cell of the grid."""
    grid = np.zeros((GRID, GRID), np.uint8)
    cv2.fillPoly(grid, [(np.array(ring).reshape(-1, 2) * GRID).astype(np.int32) for ring in outline], 1)
    return int.from_bytes(np.packbits(grid).tobytes())

"""How suspect a reference is, judged by the methods' outlines of its photo."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import cv2
import numpy as np

from segmentation.outlines import Outline
from segmentation.statistics.summaries import Values

GRID = 64
"""Methods are compared with each other on a grid of this side."""

# Both were chosen on ISIC 2017 `validation`, with references swapped at random.
AGREEMENT_WEIGHT = 0.5
LEFT_OUT_WEIGHT = 3**0.5


def suspicion(agreements: Values, tp: Values, fp: Values, fn: Values) -> Values:
    """Highest where the methods agree and none comes near the reference. The counts are methods × cases.

    Careful people differ in how wide a margin they draw. So a reference is forgiven for lying round an outline
    or within it, and blamed more for lesion that it leaves out than for skin that it takes in.
    """
    overlap = tp / np.maximum(tp + fp * LEFT_OUT_WEIGHT + fn / LEFT_OUT_WEIGHT, 1)
    nesting = tp / np.maximum(tp + np.minimum(fp, fn), 1)
    closeness = np.where(tp + fp + fn == 0, 2, overlap + nesting).max(axis=0)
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

"""Which of a run's cases most need a person's eye. No mask file is opened: stored counts and outlines are enough."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import cv2
import numpy as np
from django.db.models import TextField
from django.db.models.functions import Cast
from pydantic_core import from_json

from lesionweb.evaluation.models import Run
from lesionweb.evaluation.scores import Indices, RunScores, scores_of
from segmentation.outlines import Outline
from segmentation.statistics.summaries import Values

GRID = 64
"""Methods are compared with each other on a grid of this side."""

# Both were chosen on ISIC 2017 `validation` with references swapped at random.
AGREEMENT_WEIGHT = 0.5
LEFT_OUT_WEIGHT = 3**0.5


@dataclass(frozen=True)
class Doubts:
    """Ids of cases, the most doubtful first."""

    outlines: Indices
    """Those that had no reference, by the confidence of their outline."""
    references: Indices


def doubts_of(run: Run) -> Doubts:
    return _rank(run, run.cache_key)


@lru_cache(maxsize=8)
def _rank(run: Run, version: str) -> Doubts:
    scores = scores_of(run)
    agreement = _agreement(run, scores)
    suspicion = AGREEMENT_WEIGHT * agreement - closeness(*(scores.columns[key] for key in ("tp", "fp", "fn")))
    unscored, scored = np.flatnonzero(~scores.scored), np.flatnonzero(scores.scored)
    return Doubts(
        scores.case_ids[unscored[np.argsort(_confidence(scores, agreement)[unscored], kind="stable")]],
        scores.case_ids[scored[np.argsort(-suspicion[scored], kind="stable")]],
    )


def closeness(tp: Values, fp: Values, fn: Values) -> Values:
    """How near each reference comes to its nearest method, from 0 to 2, given counts of methods × cases.

    Careful people differ in how wide a margin they draw. So a reference is forgiven for lying round the outline
    or within it, and blamed more for lesion that it leaves out than for skin that it takes in.
    """
    overlap = tp / np.maximum(tp + fp * LEFT_OUT_WEIGHT + fn / LEFT_OUT_WEIGHT, 1)
    nesting = tp / np.maximum(tp + np.minimum(fp, fn), 1)
    return np.asarray(np.where(tp + fp + fn == 0, 2, overlap + nesting).max(axis=0))


def _confidence(scores: RunScores, agreement: Values) -> Values:
    """The confidence of the first method that rates itself, and without one, the methods' agreement."""
    nothing = scores.failed | scores.empty
    for rated, missing in zip(scores.columns["confidence"], nothing, strict=True):
        if not np.isnan(rated).all():
            return np.where(missing, -1, np.where(np.isnan(rated), agreement, rated))
    return np.where(nothing.all(axis=0), -1, agreement)


def _agreement(run: Run, scores: RunScores) -> Values:
    """Each case's mean Jaccard between pairs of methods."""
    drawn = defaultdict(list)
    if len(run.configurations) > 1:
        outlines = run.results.values_list("run_case", Cast("prediction__outline", TextField()))
        for run_case, outline in outlines.iterator():
            drawn[run_case].append(_on_grid(from_json(outline or "[]")))
    pairs = (list(combinations(drawn[pk], 2)) for pk in scores.run_case_ids.tolist())
    return np.array(
        [sum((a & b).bit_count() / ((a | b).bit_count() or 1) for a, b in each) / (len(each) or 1) for each in pairs]
    )


def _on_grid(outline: Outline) -> int:
    """Return a bit for each cell of the grid."""
    grid = np.zeros((GRID, GRID), np.uint8)
    cv2.fillPoly(grid, [(np.array(ring).reshape(-1, 2) * GRID).astype(np.int32) for ring in outline], 1)
    return int.from_bytes(np.packbits(grid).tobytes())

"""Which of a run's cases most need a person's eye. No mask file is opened: stored counts and outlines are enough."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

import numpy as np
from django.db.models import TextField
from django.db.models.functions import Cast
from pydantic_core import from_json

from lesionweb.evaluation.models import Run
from lesionweb.evaluation.scores import Indices, RunScores, scores_of
from lesionweb.review.suspicion import agreement, suspicion
from segmentation.statistics.summaries import Values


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
    agreements = _agreements(run, scores)
    suspect = suspicion(agreements, *(scores.columns[key] for key in ("tp", "fp", "fn")))
    unscored, scored = np.flatnonzero(~scores.scored), np.flatnonzero(scores.scored)
    return Doubts(
        scores.case_ids[unscored[np.argsort(_confidence(scores, agreements)[unscored], kind="stable")]],
        scores.case_ids[scored[np.argsort(-suspect[scored], kind="stable")]],
    )


def _confidence(scores: RunScores, agreements: Values) -> Values:
    """The confidence of the first method that rates itself, and without one, the methods' agreement."""
    nothing = scores.failed | scores.empty
    for rated, missing in zip(scores.columns["confidence"], nothing, strict=True):
        if not np.isnan(rated).all():
            return np.where(missing, -1, np.where(np.isnan(rated), agreements, rated))
    return np.where(nothing.all(axis=0), -1, agreements)


def _agreements(run: Run, scores: RunScores) -> Values:
    rows = run.results.order_by("run_case").values_list("run_case", Cast("prediction__outline", TextField()))
    by_case = {
        run_case: agreement(from_json(outline or "[]") for _, outline in group)
        for run_case, group in groupby(rows.iterator(), itemgetter(0))
    }
    return np.array([by_case.get(pk, 0) for pk in scores.run_case_ids.tolist()])

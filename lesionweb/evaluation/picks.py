"""Cases chosen by their scores, such as a range of a chart. Reports write a pick into a link; the gallery reads it.

A pick is terms joined by commas, all of which must hold. Methods are given by their configuration's id.

    cohort:KEY                      the cases of one table
    score:METHOD:METRIC:LOW:HIGH    LOW ≤ value < HIGH, in the unit of summaries
    size:LOW:HIGH                   the same for the lesion's share of the image, in per cent
    beats:A:B:METRIC                A scores better than B, the widest margin first
    fail:METHOD:METHOD:…            each has a Jaccard below the cut-off, the worst first
    failed:METHOD, empty:METHOD     it gave no mask, or an empty one
"""

import math
from dataclasses import dataclass

import numpy as np

from lesionweb.evaluation.cohorts import cohorts_of
from lesionweb.evaluation.models import Run
from lesionweb.evaluation.scores import Flags, Indices, RunScores, scores_of
from segmentation.errors import InputError
from segmentation.metrics.table import JACCARD_CUT_OFF, METRICS
from segmentation.statistics.summaries import TIE, Values


@dataclass(frozen=True)
class Pick:
    description: str
    run_case_ids: list[int]
    """The most telling first."""


def term(*parts: object) -> str:
    return ":".join(map(str, parts))


def within(values: Values, low: float, high: float) -> Flags:
    return (low <= values) & (values < high)


def picked_cases(run: Run, pick: str) -> Pick:
    """Return the cases that `pick` names, and say in words what they are."""
    scores = scores_of(run)
    cases, phrases = np.flatnonzero(scores.scored), []
    for each in pick.split(","):
        try:
            cases, phrase = _narrow(scores, cases, each.split(":"))
        except (KeyError, ValueError) as error:
            raise InputError(f"The link asks for {each!r}, which is not a choice of this run's cases.") from error
        phrases.append(phrase)
    return Pick("; ".join(phrases), scores.run_case_ids[cases].tolist())


def _narrow(scores: RunScores, cases: Indices, parts: list[str]) -> tuple[Indices, str]:
    match parts:
        case ["cohort", key]:
            cohort = {each.key: each for each in cohorts_of(scores, include_flattering=key.endswith("t"))}[key]
            return cases[np.isin(cases, cohort.cases)], cohort.label
        case ["score", pk, key, low, high]:
            method, metric = scores.contender(pk), METRICS[key]
            values = scores.values(method, key, cases)
            kept = within(values, float(low), float(high))
            phrase = f"{metric.summary_label} of {method.label} {describe_range(float(low), float(high))}"
            return cases[kept][np.argsort(metric.sign * values[kept], kind="stable")], phrase
        case ["size", low, high]:
            kept = within(scores.lesion_sizes[cases], float(low), float(high))
            return cases[kept], f"lesion {describe_range(float(low), float(high), '%')} of the image"
        case ["beats", first, second, key]:
            a, b, metric = scores.contender(first), scores.contender(second), METRICS[key]
            lead = metric.sign * (scores.values(a, key, cases) - scores.values(b, key, cases))
            phrase = f"where {a.label} beats {b.label} on {metric.label}, by most first"
            return cases[lead > TIE][np.argsort(-lead[lead > TIE], kind="stable")], phrase
        case ["fail", *pks]:
            best = np.max([scores.values(scores.contender(pk), "jaccard", cases) for pk in pks], axis=0)
            kept = best < JACCARD_CUT_OFF
            phrase = f"where all fail, with a Jaccard below {JACCARD_CUT_OFF}"
            return cases[kept][np.argsort(best[kept], kind="stable")], phrase
        case ["failed" | "empty" as kind, pk]:
            method = scores.contender(pk)
            flags, what = (scores.failed, "no mask") if kind == "failed" else (scores.empty, "an empty mask")
            return cases[flags[method.cells(cases)].any(axis=0)], f"where {method.label} gave {what}"
    raise ValueError(parts)


def describe_range(low: float, high: float, unit: str = "") -> str:
    if math.isinf(high):
        return f"{low:g}{unit} or more" if low > 0 else "at any value"
    return f"under {high:g}{unit}" if low <= 0 else f"{low:g} to {high:g}{unit}"

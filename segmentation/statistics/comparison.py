"""Rank methods that were scored on the same cases, and test each pair."""

import warnings
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from segmentation.statistics.resampling import bootstrap_means, holm, interval, permutation_p_values
from segmentation.statistics.summaries import TIE, Values

LEVEL = 0.05
FEWEST_UNITS = 10
"""With fewer independent cases than this, a bootstrap interval means little and no verdict is given."""


@dataclass(frozen=True)
class Standing:
    """One method's place. `method` is its row in the scores; methods with equal means share a rank."""

    method: int
    rank: int
    mean: float
    interval: tuple[float, float] | None
    first: float | None
    """The share of resamples in which it comes first."""


@dataclass(frozen=True)
class Pair:
    """The higher-ranked method `a` against `b`. The difference is a − b, and wins are a's."""

    a: int
    b: int
    difference: float
    wins: int
    ties: int
    losses: int
    verdict: Literal["better", "unclear", "identical", "too few"]
    interval: tuple[float, float] | None = None
    p_holm: float | None = None
    p_permutation: float | None = None
    p_wilcoxon: float | None = None
    p_t: float | None = None


@dataclass(frozen=True)
class Comparison:
    """A ranking, best first, and every pair in that order, over `cases` cases in `units` independent groups."""

    ranking: tuple[Standing, ...]
    pairs: tuple[Pair, ...]
    cases: int
    units: int


def compare(scores: Values, *, higher_is_better: bool, groups: ArrayLike | None = None) -> Comparison:
    """Compare the rows of methods × cases, on the cases where all have a value.

    Cases with the same label in `groups` are resampled together, because they are not independent.
    """
    shared = ~np.isnan(scores).any(axis=0)
    scores = scores[:, shared]
    if not scores.size:
        return Comparison((), (), 0, 0)
    labels = np.arange(scores.shape[1]) if groups is None else np.asarray(groups)[shared]
    unit_of_case = np.unique(labels, return_inverse=True)[1]
    sizes = np.bincount(unit_of_case).astype(np.float64)
    totals = np.array([np.bincount(unit_of_case, weights=row) for row in scores])

    resampled = None
    if len(sizes) >= FEWEST_UNITS:
        with warnings.catch_warnings(action="ignore", category=stats.DegenerateDataWarning):
            resampled = bootstrap_means(totals, sizes)
    sign = 1 if higher_is_better else -1
    ranking = _rank(scores.mean(axis=1), resampled, sign, len(sizes))
    order = [standing.method for standing in ranking]
    return Comparison(ranking, _test_pairs(order, scores, totals, sizes, resampled, sign), scores.shape[1], len(sizes))


def _rank(means: Values, resampled: Values | None, sign: int, units: int) -> tuple[Standing, ...]:
    first = None
    if resampled is not None:
        leads = sign * resampled >= (sign * resampled).max(axis=0) - TIE
        first = (leads / leads.sum(axis=0)).mean(axis=1)
    return tuple(
        Standing(
            method=int(method),
            rank=1 + int(np.sum(sign * (means - means[method]) > TIE)),
            mean=float(means[method]),
            interval=None if resampled is None else interval(resampled[method], units),
            first=None if first is None else float(first[method]),
        )
        for method in np.argsort(-sign * means, kind="stable")
    )


def _test_pairs(
    order: list[int], scores: Values, totals: Values, sizes: Values, resampled: Values | None, sign: int
) -> tuple[Pair, ...]:
    couples = list(combinations(order, 2))
    if not couples:
        return ()
    tallies = [_tally(scores[a] - scores[b], sign) for a, b in couples]
    # Even a clean sweep has a chance of 2 in 2ⁿ, which the correction for many pairs can lift past the level.
    if resampled is None or 2 * len(couples) * 0.5 ** len(sizes) >= LEVEL:
        return tuple(Pair(a, b, *tally, verdict="too few") for (a, b), tally in zip(couples, tallies, strict=True))

    differences = np.array([totals[a] - totals[b] for a, b in couples])
    differences[np.abs(differences) <= TIE] = 0
    p_values = permutation_p_values(differences)
    pairs = []
    for (a, b), tally, difference, p, p_holm in zip(
        couples, tallies, differences, p_values, holm(p_values), strict=True
    ):
        by_unit = difference / sizes
        pairs.append(
            Pair(
                a,
                b,
                *tally,
                verdict="identical" if tally[2] == scores.shape[1] else "better" if p_holm < LEVEL else "unclear",
                interval=interval(resampled[a] - resampled[b], len(sizes)),
                p_holm=float(p_holm),
                p_permutation=float(p),
                p_wilcoxon=float(stats.wilcoxon(by_unit).pvalue) if by_unit.any() else None,
                p_t=float(stats.ttest_1samp(by_unit, 0).pvalue) if np.ptp(by_unit) > TIE else None,
            )
        )
    return tuple(pairs)


def _tally(difference: Values, sign: int) -> tuple[float, int, int, int]:
    """Return the mean difference, wins, ties and losses."""
    wins, losses = int(np.sum(sign * difference > TIE)), int(np.sum(sign * difference < -TIE))
    return float(difference.mean()), wins, len(difference) - wins - losses, losses

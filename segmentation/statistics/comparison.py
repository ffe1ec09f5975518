"""Rank methods, and test each pair on the cases that both have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from segmentation.statistics.resampling import bootstrap_means, holm, interval, permutation_p_values, totals_by_unit
from segmentation.statistics.subgroups import mean_intervals
from segmentation.statistics.summaries import FEWEST_UNITS, SIGNIFICANCE_LEVEL, TIE, Values, summarise


@dataclass(frozen=True)
class Standing:
    """One method's place. `method` is its row in the scores; methods with equal means share a rank.

    A method that lacks a case has no rank, and its mean is of the `cases` that it has.
    """

    method: int
    rank: int | None
    mean: float | None
    interval: tuple[float, float] | None
    first: float | None
    """The share of resamples in which it comes first."""
    cases: int


@dataclass(frozen=True)
class Pair:
    """Two methods on the `cases` that both have, where `a` has the better mean. The difference is a − b."""

    a: int
    b: int
    cases: int
    difference: float | None
    wins: int
    ties: int
    losses: int
    verdict: Literal["better", "unclear", "identical", "too few"] = "too few"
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


def compare(
    scores: Values, *, higher_is_better: bool, groups: ArrayLike | None = None, absent: NDArray[np.bool_] | None = None
) -> Comparison:
    """Compare the rows of methods × cases.

    `absent` flags where a method has no prediction. Any other NaN is a metric with no value, and its case is left out
    for all. Cases with the same label in `groups` are resampled together, because they are not independent.
    """
    scores, units = comparable(scores, groups, absent)
    if not scores.size:
        return Comparison((), (), 0, 0)
    sign = 1 if higher_is_better else -1
    ranking = _rank(scores, units, sign)
    couples = list(combinations([standing.method for standing in ranking], 2))
    pairs = judged(paired_tests(scores, units, couples, sign, tests=len(couples)))
    return Comparison(ranking, tuple(pairs), scores.shape[1], len(np.unique(units)))


def comparable(
    scores: Values, groups: ArrayLike | None, absent: NDArray[np.bool_] | None
) -> tuple[Values, NDArray[np.intp]]:
    """Return the cases on which the metric has a value for every method that made a prediction, and their units."""
    undefined = np.isnan(scores) if absent is None else np.isnan(scores) & ~absent
    units = np.arange(scores.shape[1]) if groups is None else np.unique(groups, return_inverse=True)[1]
    kept = ~undefined.any(axis=0)
    return scores[:, kept], units[kept]


def share_first(merits: Values) -> Values:
    """Return how often each row of methods × resamples is the highest. Those that tie share it."""
    leads = merits >= merits.max(axis=0) - TIE
    return np.asarray((leads / leads.sum(axis=0)).mean(axis=1))


def _rank(scores: Values, units: NDArray[np.intp], sign: int) -> tuple[Standing, ...]:
    lacks = np.isnan(scores).any(axis=1)
    complete, partial, standings = np.flatnonzero(~lacks), np.flatnonzero(lacks), []
    if len(complete):
        means, (totals, sizes) = scores[complete].mean(axis=1), totals_by_unit(scores[complete], units)
        resampled = bootstrap_means(totals, sizes) if len(sizes) >= FEWEST_UNITS else None
        first = None if resampled is None else share_first(sign * resampled)
        standings = [
            Standing(
                method=int(complete[at]),
                rank=1 + int(np.sum(sign * (means - means[at]) > TIE)),
                mean=float(means[at]),
                interval=None if resampled is None else interval(resampled[at], len(sizes)),
                first=None if first is None else float(first[at]),
                cases=scores.shape[1],
            )
            for at in np.argsort(-sign * means, kind="stable")
        ]
    for method, ends in zip(partial.tolist(), mean_intervals(scores[partial], units), strict=True):
        found = summarise(scores[method])
        standings.append(Standing(method, None, found.mean, ends, None, found.n))
    return tuple(standings)


def paired_tests(
    scores: Values, units: NDArray[np.intp], couples: Sequence[tuple[int, int]], sign: int, *, tests: int
) -> list[Pair]:
    """Test couples of rows, each on the cases that both have. They are among `tests` that `judged` will correct."""
    known, alike = ~np.isnan(scores), dict[bytes, list[tuple[int, int]]]()
    for a, b in couples:
        alike.setdefault((known[a] & known[b]).tobytes(), []).append((a, b))
    found: dict[tuple[int, int], Pair] = {}
    for flags, some in alike.items():
        shared = np.frombuffer(flags, bool)
        found.update(zip(some, _tests_on(scores[:, shared], units[shared], some, sign, tests), strict=True))
    return [found[couple] for couple in couples]


def judged(pairs: Sequence[Pair]) -> list[Pair]:
    """Correct the pairs' tests for their number, and give each its verdict."""
    corrected = iter(holm(np.array([each.p_permutation for each in pairs if each.p_permutation is not None])).tolist())

    def judge(pair: Pair, p: float) -> Pair:
        return replace(
            pair,
            p_holm=p,
            verdict="identical" if pair.ties == pair.cases else "better" if p < SIGNIFICANCE_LEVEL else "unclear",
        )

    return [each if each.p_permutation is None else judge(each, next(corrected)) for each in pairs]


def _tests_on(
    scores: Values, units: NDArray[np.intp], couples: list[tuple[int, int]], sign: int, tests: int
) -> list[Pair]:
    couples = [(b, a) if sign * np.sum(scores[a] - scores[b]) < -TIE else (a, b) for a, b in couples]
    by_case = np.array([scores[a] - scores[b] for a, b in couples])
    pairs = [_tally(*couple, row, sign) for couple, row in zip(couples, by_case, strict=True)]
    differences, sizes = totals_by_unit(by_case, units)
    # Even a clean sweep has a chance of 2 in 2ⁿ, which the correction for many pairs can lift past the level.
    if len(sizes) < FEWEST_UNITS or 2 * tests * 0.5 ** len(sizes) >= SIGNIFICANCE_LEVEL:
        return pairs
    differences[np.abs(differences) <= TIE] = 0
    p_values, resampled = permutation_p_values(differences, tests), bootstrap_means(differences, sizes)
    return [
        replace(
            pair,
            interval=interval(draws, len(sizes)),
            p_permutation=float(p),
            p_wilcoxon=float(scipy.stats.wilcoxon(by_unit).pvalue) if by_unit.any() else None,
            p_t=float(scipy.stats.ttest_1samp(by_unit, 0).pvalue) if np.ptp(by_unit) > TIE else None,
        )
        for pair, by_unit, p, draws in zip(pairs, differences / sizes, p_values, resampled, strict=True)
    ]


def _tally(a: int, b: int, difference: Values, sign: int) -> Pair:
    wins, losses = int(np.sum(sign * difference > TIE)), int(np.sum(sign * difference < -TIE))
    return Pair(a, b, len(difference), summarise(difference).mean, wins, len(difference) - wins - losses, losses)

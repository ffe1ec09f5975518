"""Whether a method scores differently on a group of cases than on the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from segmentation.statistics.resampling import bootstrap_means, holm, interval, totals_by_unit
from segmentation.statistics.summaries import FEWEST_UNITS, Values


@dataclass(frozen=True)
class Gap:
    """One method on one group. With too few independent cases, there is no interval and no test."""

    cases: int
    mean: float | None = None
    rest: float | None = None
    """The mean of the other cases."""
    interval: tuple[float, float] | None = None
    p: float | None = None
    p_holm: float | None = None

    @property
    def difference(self) -> float | None:
        return None if self.mean is None or self.rest is None else self.mean - self.rest


def find_gaps(
    scores: Values, members: Sequence[NDArray[np.bool_]], *, groups: ArrayLike | None = None, intervals: bool = True
) -> list[list[Gap]]:
    """For each of `members`, which flag some cases, set each row of methods × cases against its other cases.

    Cases with the same label in `groups` are not independent. Holm's correction covers every test that is made.
    """
    units = np.arange(scores.shape[1]) if groups is None else np.unique(groups, return_inverse=True)[1]
    known, ranks = ~np.isnan(scores), scipy.stats.rankdata(scores, axis=1, nan_policy="omit")
    gaps = [
        [
            _gap(row[has], rank[has], inside[has], units[has])
            for row, rank, has in zip(scores, ranks, known, strict=True)
        ]
        for inside in members
    ]
    corrected = iter(holm(np.array([gap.p for row in gaps for gap in row if gap.p is not None])).tolist())
    return [
        [
            replace(gap, interval=ends, p_holm=None if gap.p is None else next(corrected))
            for gap, ends in zip(
                row, mean_intervals(scores[:, inside], units[inside]) if intervals else [None] * len(row), strict=True
            )
        ]
        for row, inside in zip(gaps, members, strict=True)
    ]


def mean_intervals(scores: Values, units: NDArray[np.intp]) -> list[tuple[float, float] | None]:
    """Return the interval of each row's mean over the cases that it has. Rows with the same cases share each draw."""
    found: list[tuple[float, float] | None] = [None] * len(scores)
    alike: dict[bytes, list[int]] = {}
    for row, values in enumerate(scores):
        alike.setdefault(np.isnan(values).tobytes(), []).append(row)
    for rows in alike.values():
        known = ~np.isnan(scores[rows[0]])
        totals, sizes = totals_by_unit(scores[rows][:, known], units[known])
        if len(sizes) >= FEWEST_UNITS:
            for row, resampled in zip(rows, bootstrap_means(totals, sizes), strict=True):
                found[row] = interval(resampled, len(sizes))
    return found


def _gap(values: Values, ranks: Values, inside: NDArray[np.bool_], units: NDArray[np.intp]) -> Gap:
    mean, rest = (float(values[side].mean()) if side.any() else None for side in (inside, ~inside))
    return Gap(int(inside.sum()), mean, rest, p=_rank_test(ranks, inside, units))


def _rank_test(ranks: Values, inside: NDArray[np.bool_], units: NDArray[np.intp]) -> float | None:
    """Return the larger of two p-values for the difference in mean rank: Mann–Whitney's, and a cluster-robust one.

    Ranks, because a few failures in a small group would fool a test of means. Mann–Whitney's alone is too eager where
    cases share a patient or most scores tie, and the robust one alone where a small group happens to be uniform.
    """
    sides = inside, ~inside
    counts = [int(np.count_nonzero(np.bincount(units[side]))) for side in sides]
    if min(counts) < FEWEST_UNITS:
        return None
    if not (difference := abs(ranks[inside].mean() - ranks[~inside].mean())):
        return 1.0
    plain = ranks.var(ddof=1) * sum(1 / side.sum() for side in sides)
    influences = np.zeros(len(ranks))
    for side, count, sign in zip(sides, counts, (1, -1), strict=True):
        influences[side] = sign * (ranks[side] - ranks[side].mean()) / side.sum() * np.sqrt(count / (count - 1))
    robust = np.sum(np.bincount(units, weights=influences) ** 2)
    p_robust = scipy.stats.t.sf(difference / np.sqrt(robust), min(counts) - 1) if robust else 0
    return float(2 * max(scipy.stats.norm.sf(difference / np.sqrt(plain)), p_robust))

"""One ranking from several datasets, and how well it survives other draws of their cases.

Methods are ranked by their mean on each dataset, and the ranks averaged: the "aggregate, then rank" consensus of
challengeR (Wiesenfarth et al., 2021).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from segmentation.statistics.comparison import share_first
from segmentation.statistics.resampling import CONFIDENCE, SEED, bootstrap_means, totals_by_unit
from segmentation.statistics.summaries import FEWEST_UNITS, Values

_DIGITS = 12
"""Means that agree this far tie."""


@dataclass(frozen=True)
class MeanRank:
    """One method's ranks. Those that tie share the average of their ranks."""

    mean: float
    ranks: tuple[float, ...]
    interval: tuple[float, float] | None = None
    first: float | None = None
    """The share of resamples in which it has the best mean rank."""


@dataclass(frozen=True)
class Consensus:
    methods: tuple[MeanRank, ...]
    tau: float | None = None
    """The median, over resamples, of Kendall's τ between their ranking and this one."""


def consensus(datasets: Sequence[tuple[Values, NDArray[np.intp]]], *, higher_is_better: bool) -> Consensus:
    """Rank methods, given methods × cases and each case's unit for each dataset. No value may be missing."""

    def ranked(means: Values) -> Values:
        return np.asarray(scipy.stats.rankdata((-means if higher_is_better else means).round(_DIGITS), axis=0))

    ranks = np.array([ranked(scores.mean(axis=1)) for scores, _ in datasets])
    means, units = ranks.mean(axis=0), [totals_by_unit(*each) for each in datasets]
    plain = [(float(mean), tuple(each)) for mean, each in zip(means, ranks.T.tolist(), strict=True)]
    if min(len(sizes) for _, sizes in units) < FEWEST_UNITS:
        return Consensus(tuple(MeanRank(*each) for each in plain))
    # A seed for each dataset, or those of one size would be drawn in step.
    drawn = np.mean([ranked(bootstrap_means(*each, SEED + number)) for number, each in enumerate(units)], axis=0)
    lows, highs = np.quantile(drawn, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=1, method="nearest").tolist()
    methods = zip(plain, lows, highs, share_first(-drawn).tolist(), strict=True)
    return Consensus(
        tuple(MeanRank(*each, (low, high), first) for each, low, high, first in methods), _tau(means, drawn)
    )


def _tau(ranks: Values, drawn: Values) -> float | None:
    distinct, counts = np.unique(drawn, axis=1, return_counts=True)
    taus = np.repeat([scipy.stats.kendalltau(ranks, each).statistic for each in distinct.T], counts)
    return float(np.nanmedian(taus)) if np.isfinite(taus).any() else None

"""Axes' ranges, and the bins that a reader can click."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from matplotlib.ticker import MaxNLocator

from segmentation.results.cohorts import Cohort
from segmentation.results.study import Study
from segmentation.statistics.summaries import Values

_SHOWN_PERCENTILE = 95


@dataclass(frozen=True)
class Bin:
    """It is drawn from `start` to `end`, and holds the values from `start` up to `limit`."""

    start: float
    end: float
    limit: float


@dataclass(frozen=True)
class Scale:
    """An axis from 0 to `top`."""

    top: float
    label: str
    overflows: bool = False

    @property
    def limits(self) -> tuple[float, float]:
        return -0.015 * self.top, 1.015 * self.top

    def bins(self, count: int) -> list[Bin]:
        return bins_between([float(f"{edge:.6g}") for edge in np.linspace(0, self.top, count + 1)])

    def clip(self, values: Values) -> Values:
        return np.minimum(values, self.top)


def bins_between(edges: list[float]) -> list[Bin]:
    return [Bin(start, end, np.inf if end == edges[-1] else end) for start, end in pairwise(edges)]


def metric_scale(study: Study, cohort: Cohort) -> Scale:
    """Span 0 to 1 for a share. An error may have no bound, and a few failures must not squash all other cases."""
    values = np.concatenate([study.values(method, cohort) for method in study.methods])
    values = values[~np.isnan(values)]
    if not values.any() or (study.metric.unit == "fraction" and values.max() <= 1):
        return Scale(1, study.metric.summary_label)
    most = np.percentile(values, _SHOWN_PERCENTILE) or values.max()
    top = float(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, most)[-1])
    return Scale(top, study.metric.summary_label, overflows=bool(values.max() > top))

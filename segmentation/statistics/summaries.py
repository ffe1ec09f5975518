"""Describe one method's scores."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from segmentation.metrics.table import GROSS_ERROR, METRICS

type Values = NDArray[np.float64]

TIE = 1e-12
"""Scores that lie closer than this differ only by rounding."""

SIGNIFICANCE_LEVEL = 0.05
FEWEST_UNITS = 10
"""With fewer independent cases than this, a bootstrap interval means little and no verdict is given."""


@dataclass(frozen=True)
class Summary:
    """The mean over cases, its sample SD and the median, of the `n` cases that have a value."""

    mean: float | None
    sd: float | None
    median: float | None
    n: int


def columns_of(scores: Iterable[Mapping[str, float | None]], keys: tuple[str, ...]) -> dict[str, Values]:
    """Turn what `measure` returned for each case into one array for each of `keys`."""
    table = np.array(list(map(itemgetter(*keys), scores)), dtype=np.float64).reshape(-1, len(keys))
    return dict(zip(keys, table.T, strict=True))


def in_summary_unit(columns: Mapping[str, Values], key: str) -> Values:
    """Return a metric's values, with pixels as a percentage of the diagonal, because photos differ in size."""
    return 100 * columns[key] / columns["diagonal"] if METRICS[key].unit == "pixels" else columns[key]


def summarise(values: Values) -> Summary:
    """Summarise the values that are not missing."""
    known = values[~np.isnan(values)]
    if not len(known):
        return Summary(None, None, None, 0)
    sd = float(known.std(ddof=1)) if len(known) > 1 else None
    return Summary(float(known.mean()), sd, float(np.median(known)), len(known))


def gross_error(hammoude: Values, limit: float = GROSS_ERROR) -> float | None:
    """Return the share of cases whose Hammoude distance exceeds `limit`."""
    known = hammoude[~np.isnan(hammoude)]
    return float(np.mean(known > limit)) if known.size else None


def cumulative_curve(values: Values, *, higher_is_better: bool) -> tuple[Values, Values]:
    """Return each distinct value, ascending, and the percentage of cases that score at least as well."""
    known = values[~np.isnan(values)]
    thresholds, counts = np.unique(known, return_counts=True)
    reached = np.cumsum(counts[::-1])[::-1] if higher_is_better else np.cumsum(counts)
    return thresholds, 100 * reached / max(len(known), 1)

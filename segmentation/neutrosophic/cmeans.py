"""Neutrosophic c-means (Eqs. 12 and 13) on a grey-level histogram."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from segmentation.preprocess.histogram import LEVELS, Counts, quantiles

MOST_ITERATIONS = 100
"""The objective need not fall at every step, so the memberships may never settle."""

type Values = NDArray[np.float64]


@dataclass(frozen=True)
class Clusters:
    """Centres, darkest first, and each histogram bin's true membership of each (cluster × bin)."""

    centres: Values
    truth: Values


def memberships(values: Values, centres: Values, *, fuzziness: float, indeterminacy_weight: float | None) -> Values:
    """Return T (cluster × value) by Eq. 13, with w₂ = `indeterminacy_weight` and w₁ = 1 − w₂. I is the rest."""
    # Eq. 13 as printed lacks the absolute value.
    distances = abs(values - centres[:, None]) + 1e-9
    power = -2 / (fuzziness - 1)
    closeness = distances**power
    total = closeness.sum(axis=0)
    if indeterminacy_weight is not None:
        first, second = centres[distances.argsort(axis=0)[:2]]
        total += (abs(values - (first + second) / 2) + 1e-9) ** power * (1 / indeterminacy_weight - 1)
    return np.asarray(closeness / total)


def c_means(
    counts: Counts, count: int, *, fuzziness: float, indeterminacy_weight: float | None, tolerance: float
) -> Clusters:
    """Cluster grey levels. All pixels of a bin have the same memberships, so each bin is worked out once.

    Without an `indeterminacy_weight` there is no indeterminate set, and this is Bezdek's fuzzy c-means.
    """
    darkest, lightest = quantiles(counts, [0.02, 0.9])
    centres = np.linspace(darkest, lightest, count)
    truth = np.zeros((count, len(LEVELS)))
    for _ in range(MOST_ITERATIONS):
        before = truth
        truth = memberships(LEVELS, centres, fuzziness=fuzziness, indeterminacy_weight=indeterminacy_weight)
        if abs(truth - before).max() < tolerance:
            break
        pull = truth**fuzziness * counts + 1e-300
        centres = pull @ LEVELS / pull.sum(axis=1)
    order = centres.argsort()
    return Clusters(centres[order], truth[order])

"""Seeded resampling of independent units: cases, or groups of cases that share a patient or a lesion.

All methods share each draw, as one product of matrices, so ten thousand cases take a fraction of a second.
"""

import warnings

import numpy as np
import scipy
from numpy.typing import NDArray

from segmentation.statistics.summaries import Values

CONFIDENCE = 0.95
BOOTSTRAP_RESAMPLES = 2_000
SEED = 0

_BATCH_CELLS = 500_000


def totals_by_unit(scores: Values, labels: NDArray[np.intp]) -> tuple[Values, Values]:
    """Add up methods × cases within each unit, and count each unit's cases."""
    unit_of_case = np.unique(labels, return_inverse=True)[1]
    totals = np.array([np.bincount(unit_of_case, weights=row) for row in scores], dtype=np.float64)
    return totals, np.bincount(unit_of_case).astype(np.float64)


def bootstrap_means(totals: Values, sizes: Values, seed: int = SEED) -> Values:
    """Return methods × resamples of the mean over cases, given methods × units of totals and each unit's size."""
    count = len(sizes)
    columns = np.vstack([totals, sizes])

    def means(drawn: NDArray[np.intp], axis: int) -> Values:
        rows = np.atleast_2d(drawn).astype(np.intp, copy=False)
        weights = np.array([np.bincount(row, minlength=count) for row in rows], dtype=np.float64)
        sums = columns @ weights.T
        return np.asarray(sums[:-1] / sums[-1])

    with warnings.catch_warnings(action="ignore", category=scipy.stats.DegenerateDataWarning):
        result = scipy.stats.bootstrap(
            (np.arange(count),),
            means,
            n_resamples=BOOTSTRAP_RESAMPLES,
            batch=max(1, _BATCH_CELLS // count),
            method="percentile",
            rng=np.random.default_rng(seed),
        )
    return np.asarray(result.bootstrap_distribution)


def interval(resampled: Values, units: int) -> tuple[float, float]:
    """Return the expanded percentile interval. The plain one is too narrow for small samples, as z is beside t."""
    tail = scipy.stats.norm.cdf(np.sqrt(units / (units - 1)) * scipy.stats.t.ppf((1 - CONFIDENCE) / 2, units - 1))
    low, high = np.quantile(resampled, [tail, 1 - tail])
    return float(low), float(high)


def permutation_count(pairs: int) -> int:
    """Return how many permutations to draw, so that the smallest p-value survives a correction for `pairs` tests."""
    return max(10_000, 200 * pairs) - 1


def permutation_p_values(differences: Values, tests: int = 0) -> Values:
    """Test, for each row of pairs × units, whether the mean is zero, by flipping the signs of units. Two-sided.

    Give the number of `tests` if these will be corrected together with others.
    """
    pairs, units = differences.shape
    draws = permutation_count(max(pairs, tests))
    if 2**units <= draws:
        exact = scipy.stats.permutation_test(
            (differences,), _absolute_sum, permutation_type="samples", alternative="greater", n_resamples=draws, axis=1
        )
        return np.asarray(exact.pvalue)
    # SciPy would shuffle every unit apart for every draw, which takes minutes at ten thousand cases.
    rng = np.random.default_rng(SEED)
    totals = differences.sum(axis=1)
    observed = np.abs(totals) - 1e-12 * np.abs(differences).sum(axis=1)  # Rounding must not break a tie.
    as_extreme = np.zeros(pairs)
    batch = max(1, _BATCH_CELLS // units)
    for start in range(0, draws, batch):
        random_bytes = rng.integers(256, size=(min(batch, draws - start), (units + 7) // 8), dtype=np.uint8)
        flipped = np.unpackbits(random_bytes, axis=1, count=units).astype(np.float64)
        as_extreme += (np.abs(totals - 2 * (flipped @ differences.T)) >= observed).sum(axis=0)
    return (as_extreme + 1) / (draws + 1)


def _absolute_sum(values: Values, axis: int) -> Values:
    return np.asarray(np.abs(values.sum(axis=axis)))


def holm(p_values: Values) -> Values:
    """Correct p-values for the number of tests, so that any false finding has a chance of at most the level used."""
    order = np.argsort(p_values)
    corrected = np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return np.minimum(corrected, 1.0)

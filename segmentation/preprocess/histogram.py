"""Grey-level histograms, and Otsu's threshold on them."""

import numpy as np
from numpy.typing import NDArray

from segmentation.arrays import Plane
from segmentation.preprocess.planes import rescale

BINS = 256
LEVELS = (np.arange(BINS) + 0.5) / BINS
"""The grey level in the middle of each bin."""

type Counts = NDArray[np.float64]


def bin_of(plane: Plane) -> NDArray[np.uint8]:
    """Return the bin of each grey level from 0 to 1."""
    return np.minimum(plane * BINS, BINS - 1).astype(np.uint8)


def histogram(plane: Plane, weights: Plane | None = None) -> Counts:
    """Count grey levels from 0 to 1, each pixel by its weight."""
    return np.bincount(bin_of(plane).ravel(), None if weights is None else weights.ravel(), BINS).astype(np.float64)


def quantiles(counts: Counts, shares: NDArray[np.float64] | list[float]) -> NDArray[np.float64]:
    """Return the grey levels below which these shares of the counts lie."""
    running = counts.cumsum()
    return np.asarray(LEVELS[np.searchsorted(running, np.multiply(shares, running[-1])).clip(max=BINS - 1)])


def stretch(plane: Plane, weights: Plane, share: float) -> Plane:
    """Scale a plane to 0..1 so that `share` of its weight is clipped at each end."""
    plane = rescale(plane)
    if not share:
        return plane
    low, high = quantiles(histogram(plane, weights), [share, 1 - share])
    # A lesion smaller than `share` on even skin leaves nothing between the ends.
    return rescale(plane, low - 0.5 / BINS, high + 0.5 / BINS) if high > low else plane


def otsu_threshold(counts: Counts) -> float:
    """Return the grey level that maximises the variance between the darker and the lighter class.

    scikit-image has this too, but importing it takes longer than segmenting a hundred photos.
    """
    dark, moment = counts.cumsum(), (counts * LEVELS).cumsum()
    sizes = dark * (dark[-1] - dark)
    if not sizes.any():
        return 0.0
    between = np.divide((moment[-1] * dark - moment * dark[-1]) ** 2, sizes, out=np.zeros(BINS), where=sizes > 0)
    # Every level in an empty valley is equally good; its middle is the safest.
    return float(np.flatnonzero(between == between.max()).mean() + 1) / BINS

"""Estimate what the skin would look like without the lesion."""

from functools import lru_cache
from typing import cast

import numpy as np
from numpy.typing import NDArray

from segmentation.arrays import Plane, Shape

_STRIDE = 4
_ROUNDS = 3


@lru_cache(maxsize=16)
def _terms(shape: Shape) -> NDArray[np.float32]:
    y, x = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in shape), indexing="ij")
    return np.stack([np.ones_like(x), x, y, x * x, y * y, x * y])


def skin_surface(density: Plane, weights: Plane, stiffness: float) -> Plane:
    """Fit a quadratic surface to the pixels that `weights` takes for skin.

    Pixels far from the fit lose weight, and darker ones lose it sooner, so that stray pigment does not pull it.
    `stiffness` holds back the curvature, which could otherwise bend down into a large lesion and hide it.
    """
    terms = _terms(density.shape)
    design = terms[:, ::_STRIDE, ::_STRIDE].reshape(len(terms), -1).astype(np.float64)
    values = density[::_STRIDE, ::_STRIDE].ravel()
    prior = weights[::_STRIDE, ::_STRIDE].ravel().astype(np.float64) + 1e-9
    ridge = np.diag([0, 0.01, 0.01, stiffness, stiffness, 3 * stiffness])
    trust = prior
    for _ in range(_ROUNDS):
        weighted = design * (trust / trust.sum())
        coefficients = np.linalg.solve(weighted @ design.T + ridge, weighted @ values)
        residual = values - coefficients @ design
        scale = 1.5 * (trust @ abs(residual)) / trust.sum() + 1e-4
        trust = prior / (1 + (np.maximum(residual, -residual / 2) / scale) ** 2)
    return cast(Plane, (coefficients.astype(np.float32) @ terms.reshape(len(terms), -1)).reshape(density.shape))

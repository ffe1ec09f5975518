"""A photo's coarse look, as the low frequencies of its cosine transform."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.arrays import Pixels, Plane
from segmentation.preprocess.planes import blur

type Miniature = NDArray[np.uint8]
"""A photo in grey, squeezed to a square of SIDE pixels."""

type Crop = tuple[int, int, int]
"""The top, left and side of a square in a miniature."""

SIDE, COARSE_SIDE = 96, 32
WHOLE = (0, 0, SIDE)

# It spares the edges, which a crop changes most.
_WINDOW = np.outer(*[np.sin(np.linspace(0.1, np.pi - 0.1, COARSE_SIDE, dtype=np.float32))] * 2)


def miniature(pixels: Pixels) -> Miniature:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.uint8)


def coarse_detail(square: Miniature, side: int) -> Plane:
    """Reduce a square and take out its shading. The square root keeps the lesion's edge from drowning all else."""
    coarse = cv2.resize(square.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA)
    detail = coarse - blur(np.asarray(coarse, np.float32), side / 12)
    return np.asarray(np.copysign(np.sqrt(abs(detail)), detail), np.float32)


def spectrum(square: Miniature, frequencies: int, crop: Crop = WHOLE) -> Plane:
    """Return a square of cosine coefficients of length 1, so that a dot product says how alike two photos are."""
    top, left, side = crop
    detail = coarse_detail(square[top : top + side, left : left + side], COARSE_SIDE)
    weighted = cv2.dct(detail * _WINDOW)[:frequencies, :frequencies] * _weights(frequencies)
    return np.asarray(weighted / (np.linalg.norm(weighted) + 1e-6), np.float32)


@cache
def _weights(frequencies: int) -> Plane:
    weights = np.hypot(*np.indices((frequencies, frequencies), np.float32)) ** 0.75
    weights[::2, ::2] /= 2  # These hold the round spot in the middle, which every photo has.
    return np.asarray(weights)


def turned_spectra(spectra: NDArray[np.float32]) -> NDArray[np.float32]:
    """Add an axis of the eight turns and mirror images before the last two. Mirroring negates odd frequencies."""
    signs = np.resize(np.array([1, -1], np.float32), spectra.shape[-1])
    mirrored = [spectra, spectra * signs[:, None], spectra * signs, spectra * signs[:, None] * signs]
    return np.stack([*mirrored, *(each.swapaxes(-1, -2) for each in mirrored)], axis=-3)


def turned(square: Miniature, turn: int) -> Miniature:
    """Turn back a square that matched the `turn`th of `turned_spectra`."""
    square = square.T if turn & 4 else square
    square = square[::-1] if turn & 1 else square
    return square[:, ::-1] if turn & 2 else square

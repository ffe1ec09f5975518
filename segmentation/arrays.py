"""The kinds of array that the library passes around, and how they change size."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

type Mask = NDArray[np.bool_]
"""Rows × columns, true on the lesion."""

type Pixels = NDArray[np.uint8]
"""Rows × columns × RGB."""

type Plane = NDArray[np.float32]
"""Rows × columns of real values."""

type Shape = tuple[int, int]
"""Rows, columns."""


def fit_within(shape: tuple[int, ...], side: int) -> Shape:
    """Return `shape` scaled so that its longer side is `side`."""
    scale = side / max(shape[:2])
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def resize_pixels(pixels: Pixels, shape: Shape) -> Pixels:
    """Scale a picture, averaging where it shrinks and interpolating where it grows."""
    if pixels.shape[:2] == shape:
        return pixels
    shrinks = shape[0] <= pixels.shape[0] and shape[1] <= pixels.shape[1]
    return cast(Pixels, cv2.resize(pixels, shape[::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR))


def resize_mask(mask: Mask | Plane, shape: Shape) -> Mask:
    """Scale a mask, or a map of lesion probabilities, along a smooth boundary and cut it at one half."""
    levels = mask.astype(np.uint8) * np.uint8(255) if mask.dtype == bool else (mask * 255 + 0.5).astype(np.uint8)
    return resize_pixels(levels, shape) > 127

"""The kinds of array that the library passes around, and how they change size."""

from typing import Any, cast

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


def sigmoid(logit: Plane) -> Plane:
    """Turn log-odds into probabilities, without overflow."""
    return 0.5 + 0.5 * np.tanh(logit / 2)


def centred_on(probability: Plane, threshold: float) -> Plane:
    """Move `threshold` to one half, where `resize_mask` cuts, so that the mask is enlarged along a smooth outline."""
    return np.clip(probability + np.float32(0.5 - threshold), 0, 1)


def as_array(values: Any) -> NDArray[Any]:
    """Take a tensor too: PyTorch gives NumPy none that has a gradient or is on a GPU."""
    if hasattr(values, "detach"):
        values = values.detach().cpu().float() if values.is_floating_point() else values.cpu()
    return np.asarray(values)


def pack_colours(pixels: NDArray[np.uint8]) -> NDArray[np.int32]:
    """Turn the last axis, of red, green and blue, into one number: 0xRRGGBB."""
    return np.asarray(pixels.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32))


def unpack_colours(packed: NDArray[np.int32]) -> NDArray[np.int32]:
    return np.stack([packed >> 16, packed >> 8 & 255, packed & 255], axis=-1)

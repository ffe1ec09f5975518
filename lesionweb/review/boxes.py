"""Have the network outline what lies in a box."""

import math

import numpy as np

from segmentation.arrays import Mask, Pixels, Shape
from segmentation.errors import InputError
from segmentation.methods import get_method
from segmentation.photo import Photo
from segmentation.segmenting import apply_method

METHOD = "network"
MARGIN = 0.25
"""The network tells a lesion by the skin round it, so it sees this share of the box more on each side."""

SMALLEST_SIDE = 4

type Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in a mask's pixels. The last two lie just outside it."""


def read_box(text: str, shape: Shape) -> Box:
    try:
        left, top, right, bottom = map(int, text.split(","))
    except ValueError as error:
        raise InputError("A box is four whole numbers: left, top, right and bottom.") from error
    left, top, right, bottom = max(left, 0), max(top, 0), min(right, shape[1]), min(bottom, shape[0])
    if min(right - left, bottom - top) < SMALLEST_SIDE:
        raise InputError("Drag a larger box, round the whole lesion.")
    return left, top, right, bottom


def segment_box(pixels: Pixels, shape: Shape, box: Box) -> Mask:
    """Return a mask of `shape` that is empty outside `box`. `pixels` is the whole photo at any size."""
    left, top, right, bottom = box
    rows, photo_rows = _widened(top, bottom, shape[0], pixels.shape[0])
    columns, photo_columns = _widened(left, right, shape[1], pixels.shape[1])
    seen, method = np.zeros(shape, bool), get_method(METHOD)
    close_up = Photo(Photo.from_pixels(pixels[photo_rows, photo_columns]).pixels, seen[rows, columns].shape)
    seen[rows, columns] = apply_method(close_up, method, method.defaults).mask
    seen[:top] = seen[bottom:] = seen[:, :left] = seen[:, right:] = False
    return seen


def _widened(start: int, stop: int, length: int, photo_length: int) -> tuple[slice, slice]:
    """Return a span with its margins, in the mask and in the photo."""
    margin, scale = round(MARGIN * (stop - start)), photo_length / length
    start, stop = max(0, start - margin), min(length, stop + margin)
    return slice(start, stop), slice(math.floor(start * scale), math.ceil(stop * scale))

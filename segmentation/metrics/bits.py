"""Masks packed 64 pixels to a word. Counting and tracing them touches an eighth of the memory that booleans take."""

import numpy as np
from numpy.typing import NDArray

from segmentation.arrays import Mask

type Bits = NDArray[np.uint64]
"""Rows × words, the leftmost pixel in the lowest bit, framed by one word and one row of background all round."""

type Points = NDArray[np.intp]
"""N × (row, column)."""


def pack(mask: Mask) -> Bits:
    """Pack a mask."""
    packed = np.packbits(mask, axis=1, bitorder="little")
    rows, width = packed.shape
    framed = np.zeros((rows + 2, (width + 7) // 8 + 2), dtype="<u8")
    framed.view(np.uint8)[1:-1, 8 : 8 + width] = packed
    return framed


def area(bits: Bits) -> int:
    """Count the lesion's pixels."""
    return int(np.bitwise_count(bits).sum())


def boundary(bits: Bits) -> Points:
    """Return the lesion pixels that have background, or the image's edge, among their four neighbours."""
    width = bits.shape[1]
    words = bits.ravel()
    here = words[width:-width]
    inside = words[: -2 * width] & words[2 * width :]
    inside &= (here << 1) | (words[width - 1 : -width - 1] >> 63)
    inside &= (here >> 1) | (words[width + 1 : -width + 1] << 63)
    edge = (here & ~inside).astype("<u8", copy=False)
    occupied = np.flatnonzero(edge != 0)
    set_bits = np.flatnonzero(np.unpackbits(edge[occupied].view(np.uint8), bitorder="little").view(bool))
    rows, columns = np.divmod(occupied[set_bits >> 6], width)
    return np.column_stack([rows, (columns - 1) * 64 + (set_bits & 63)])

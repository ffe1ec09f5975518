"""What a picture looks like. This checks the role that its name gave it."""

from enum import Enum, auto

import numpy as np

from segmentation.arrays import Pixels

SAMPLE_SIDE = 64
NEARLY_ALL = 0.9
FEW_COLOURS = 6
DARK, LIGHT = 12, 243
"""Black and white, with room for JPEG's noise."""
FAINT = 24
VIVID = 100
VIRIDIS_ZERO = (68, 1, 84)


class Appearance(Enum):
    DRAWN = auto()
    """Black, white, one grey and pure colours, or flat colours on black or white: no photo looks so."""
    BLANK = auto()
    FLAT = auto()
    """A few flat colours, none of which gives it away."""
    GREY = auto()
    PHOTO = auto()


def appearance(pixels: Pixels, *, lossy: bool = False) -> Appearance:
    step = max(1, max(pixels.shape[:2]) // SAMPLE_SIDE)
    red, green, blue = np.ascontiguousarray(pixels[::step, ::step].reshape(-1, 3).T)
    low, high = np.minimum(np.minimum(red, green), blue), np.maximum(np.maximum(red, green), blue)
    if lossy and (high.max() <= FAINT or low.min() >= 255 - FAINT):
        return Appearance.BLANK
    colours = red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue
    if colours.min() == colours.max() and (pixels == pixels[0, 0]).all():
        return Appearance.BLANK
    paper = (high <= DARK) | (low >= LIGHT)
    pure = paper | ((low <= DARK) & (high >= VIVID) & paper.any())
    grey = bool((low == high).all())
    if grey and (high <= DARK).any():
        pure |= high >= int(high.max()) - (DARK if lossy else 0)
    if pure.mean() >= NEARLY_ALL:
        return Appearance.DRAWN
    values, counts = np.unique(colours, return_counts=True)
    commonest = np.argsort(counts)[-FEW_COLOURS:]
    if counts[commonest].sum() < NEARLY_ALL * colours.size:
        return Appearance.GREY if grey else Appearance.PHOTO
    on_paper = {0, 0xFFFFFF, int.from_bytes(VIRIDIS_ZERO)} & set(values[commonest].tolist())
    return Appearance.DRAWN if on_paper else Appearance.FLAT

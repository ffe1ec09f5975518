"""Read a picture in one of Matplotlib's colour maps back into the values that it shows."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from segmentation.arrays import Pixels, pack_colours, unpack_colours

DISTINCT_MAPS = ("viridis", "plasma", "cividis", "jet", "turbo")
"""No photo and no ink on paper has their colours, so they are recognised through JPEG's noise and smoothing too."""
OTHER_MAPS = ("inferno", "magma", "hot", "coolwarm", "Reds", "Blues")

ROUNDING, NOISE = 2, 16
"""How far a channel may stray from the map's colour: in an exact picture, and after JPEG or smoothing."""
FEW_COLOURS = 12
"""A picture with no more colours than this may be labels in ink, and not a gradient."""
SAMPLE_SIDE = 48
MOST_COLOURS = 1 << 16


def colour_map_levels(pixels: Pixels) -> NDArray[np.uint8] | None:
    """Return each pixel's place in its colour map, from 0 to 255, or None if the picture is in none."""
    step = max(1, max(pixels.shape[:2]) // SAMPLE_SIDE)
    sample, counts = np.unique(pixels[::step, ::step].reshape(-1, 3), axis=0, return_counts=True)
    if not sample[0].any():  # Ink on black paper; no map holds pure black.
        return None
    for name in DISTINCT_MAPS + OTHER_MAPS:
        levels, distances = _nearest(sample, name)
        # A single colour of the others is as likely someone's ink, unless it stands on the map's zero.
        exact = distances.max() <= ROUNDING and (name == "viridis" or levels.min() == 0 or len(sample) > FEW_COLOURS)
        noisy = (
            name in DISTINCT_MAPS
            and len(sample) > FEW_COLOURS
            and counts[distances <= NOISE].sum() >= 0.9 * counts.sum()
        )
        if exact or (noisy and counts[levels <= NOISE].sum() >= 0.1 * counts.sum()):
            return _levels(pixels, name, ROUNDING if exact else 255)
    return None


def _levels(pixels: Pixels, name: str, tolerance: int) -> NDArray[np.uint8] | None:
    packed = pack_colours(pixels)
    colours = np.unique(packed)
    if len(colours) > MOST_COLOURS or (colours[0] == 0 and tolerance == ROUNDING):
        return None
    levels, distances = _nearest(unpack_colours(colours), name)
    return levels[np.searchsorted(colours, packed)] if distances.max() <= tolerance else None


def _nearest(colours: NDArray[np.integer], name: str) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    table, points = _table(name), colours.astype(np.float32)
    levels = (np.square(table).sum(axis=1) - 2 * points @ table.T).argmin(axis=1)
    return levels.astype(np.uint8), np.abs(table[levels] - points).max(axis=1)


@cache
def _table(name: str) -> NDArray[np.float32]:
    from matplotlib import colormaps

    return np.asarray(colormaps[name](np.arange(256), bytes=True)[:, :3], np.float32)

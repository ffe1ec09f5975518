"""Colour channels, as intensity or as optical density."""

from typing import Literal, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.arrays import Pixels

Channel = Literal["blue", "green", "red", "grey"]

# The offset keeps noise in nearly black pixels from becoming a huge density.
_DENSITY = -np.log((np.arange(256, dtype=np.float32) + 8) / 263)


def channel_of(pixels: Pixels, channel: Channel) -> NDArray[np.uint8]:
    """Return one channel, or the luminance."""
    if channel == "grey":
        return cast(NDArray[np.uint8], cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    return cast(NDArray[np.uint8], cv2.extractChannel(pixels, ("red", "green", "blue").index(channel)))


def optical_density(levels: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Return −log of the brightness. Pigment and uneven light multiply brightness, so here they add."""
    return cast(NDArray[np.float32], cv2.LUT(levels, _DENSITY))

"""Adaptive region growing (Eq. 14)."""

import cv2
import numpy as np

from segmentation.arrays import Mask, Plane
from segmentation.preprocess.planes import mean_within

FASTEST = 8
"""The most pixels that the boundary advances in one step."""

RATIO_PER_PIXEL = 0.005

_NEIGHBOURS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def grow_region(seed: Mask, image: Plane, allowed: Mask, *, settled: float) -> Mask:
    """Grow `seed` into the `allowed` pixels that it can reach, until the contrast ratio falls to `settled`.

    The contrast ratio is the relative change in the region's mean over one step. While it is high the region is
    still far from the lesion's edge, and the next step is longer.
    """
    region, room = seed.view(np.uint8), (allowed | seed).view(np.uint8)
    before, speed = mean_within(image, seed), 1
    while True:
        for _ in range(speed):
            region = cv2.dilate(region, _NEIGHBOURS).view(np.uint8) & room
        after = mean_within(image, region.view(bool))
        ratio = abs(after - before) / max(before, 1e-3)
        if ratio <= settled:
            return region.view(bool)
        before, speed = after, min(1 + int(ratio / RATIO_PER_PIXEL), FASTEST)

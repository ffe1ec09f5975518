"""Masks as polygons."""

import cv2
import numpy as np

from segmentation.arrays import Mask

type Outline = list[list[float]]
"""Rings of x, y, x, y…, as fractions of the width and height. Holes are rings too."""

MOST_RINGS = 40
SCREEN_SIDE, FINEST_TOLERANCE = 1500, 0.7
"""A ring strays by a pixel of a screen this wide, or by enough of the mask's own pixel to lose its staircase."""


def trace(mask: Mask) -> Outline:
    """Return the largest rings of a mask, simplified to what a screen shows."""
    height, width = mask.shape
    rings, _ = cv2.findContours(np.ascontiguousarray(mask).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    tolerance = max(FINEST_TOLERANCE, max(height, width) / SCREEN_SIDE)
    largest = sorted(rings, key=cv2.contourArea, reverse=True)[:MOST_RINGS]
    corners = (cv2.approxPolyDP(ring, tolerance, closed=True).reshape(-1, 2) for ring in largest)
    return [((ring + 0.5) / (width, height)).round(4).ravel().tolist() for ring in corners]

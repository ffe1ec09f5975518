"""Turn the pixels that a method picked into one outline."""

import cv2
import numpy as np

from segmentation.arrays import Mask, Plane


def heaviest_region(mask: Mask, weights: Plane | None = None) -> Mask:
    """Keep the connected region with the greatest total weight; without weights, the largest."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    if count <= 2:
        return mask
    totals = np.bincount(labels[mask], None if weights is None else weights[mask])
    return np.equal(labels, totals[1:].argmax() + 1)


def fill_holes(mask: Mask) -> Mask:
    """Trace each region's outer boundary and fill it."""
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), outlines, -1, 1, cv2.FILLED).view(bool)

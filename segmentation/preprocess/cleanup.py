"""Turn the pixels that a method picked into one outline."""

from typing import cast

import cv2
import numpy as np

from segmentation.arrays import Mask, Plane
from segmentation.preprocess.planes import blur, disc, signed_distance


def heaviest_region(mask: Mask, weights: Plane | None = None) -> Mask:
    """Keep the connected region with the greatest total weight; without weights, the largest."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    if count <= 2:
        return mask
    totals = np.bincount(labels[mask].astype(np.intp), None if weights is None else weights[mask])
    return np.equal(labels, totals[1:].argmax() + 1)


def fill_holes(mask: Mask) -> Mask:
    """Trace each region's outer boundary and fill it."""
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), outlines, -1, 1, cv2.FILLED).view(bool)


def without_threads(mask: Mask, radius: int) -> Mask:
    """Drop the parts into which a disc of `radius` does not fit, unless that is all of the mask."""
    opened = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, disc(radius)).view(bool)
    return opened if opened.any() else mask


def convex_hull(mask: Mask) -> Mask:
    """Return the smallest convex region that holds the mask."""
    hull = np.zeros(mask.shape, np.uint8)
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if outlines:
        cv2.fillConvexPoly(hull, cv2.convexHull(np.concatenate(outlines)), 1)
    return hull.view(bool)


def draw_outline(mask: Mask, *, convexity: float, rounding: float, margin: float) -> Plane:
    """Outline `mask` as a clinician would: across its bays, round its corners and a little outside it.

    The result passes 0.5 on the outline with a gentle slope, so the outline stays smooth when it is enlarged.
    """
    depth = signed_distance(mask)
    if convexity:
        depth += np.float32(convexity) * (signed_distance(convex_hull(mask)) - depth)
    outline = np.clip((blur(depth, rounding) + np.float32(margin)) / 4 + 0.5, 0, 1)
    # Rounding would erase a lesion only a few pixels across.
    return cast(Plane, outline if outline.max() > 0.6 else mask.astype(np.float32))

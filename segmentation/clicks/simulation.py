"""Click as the literature's simulated user does: at the deepest point of the error."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from segmentation.arrays import Mask, Plane
from segmentation.clicks.refining import Click
from segmentation.metrics.overlap import jaccard

GOAL = 0.9
PATIENCE = 10


def error_depth(mask: Mask, reference: Mask) -> Plane:
    """Return how deep each pixel lies in missed lesion or in extra skin. The photo's edge bounds an error too."""
    errors = (np.pad(each, 1).view(np.uint8) for each in (reference & ~mask, mask & ~reference))
    missed, extra = (cv2.distanceTransform(each, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) for each in errors)
    return np.asarray(missed + extra, np.float32)[1:-1, 1:-1]


def deepest_click(mask: Mask, reference: Mask) -> Click:
    y, x = divmod(int(error_depth(mask, reference).argmax()), mask.shape[1])
    return Click(x, y, bool(reference[y, x]))


def jaccard_by_click(answer: Callable[[Sequence[Click]], Mask], start: Mask, reference: Mask) -> list[float]:
    """Return the Jaccard at the start and after each click, until it reaches `GOAL` or `PATIENCE` runs out."""
    mask, scores = start, [jaccard(start, reference)]
    clicks: list[Click] = []
    while scores[-1] < GOAL and len(clicks) < PATIENCE:
        clicks.append(deepest_click(mask, reference))
        mask = answer(clicks)
        scores.append(jaccard(mask, reference))
    return scores

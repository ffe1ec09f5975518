"""How a reference was drawn: tight along the pigment as a flood fill is, or loosely around it by hand."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.stats import rankdata

from training.cases import Case


def styles(cases: Sequence[Case]) -> NDArray[np.float64]:
    """Rank the cases from -1, the roughest border on the darkest pigment, to 1, the smoothest on plain skin."""
    ranks = rankdata([(_roughness(case), _pigment_at_rim(case)) for case in cases], axis=0, nan_policy="omit")
    return np.asarray(1 - 2 * rankdata(np.nanmean(ranks / np.nanmax(ranks, axis=0), axis=1)) / len(cases))


def _roughness(case: Case) -> float:
    """Measure how far, in pixels, smoothing moves the border."""
    contours, _ = cv2.findContours((case.mask > 127).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    border = max(contours, key=len)[:, 0].astype(float)
    light, heavy = (gaussian_filter1d(border, sigma, axis=0, mode="wrap") for sigma in (1, 3))
    return float(np.linalg.norm(light - heavy, axis=1).mean())


def _pigment_at_rim(case: Case) -> float:
    """Place the blue just inside the border between the skin's (0) and the core's (1); NaN if no skin shows."""
    inside = (case.mask > 127).astype(np.uint8)
    radius = np.sqrt(inside.sum() / np.pi)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 5) - cv2.distanceTransform(1 - inside, cv2.DIST_L2, 5)
    blue = cv2.GaussianBlur(case.image[..., 2].astype(np.float32), (0, 0), 1)
    zones = [(-0.5 * radius, -0.15 * radius), (0, max(1.5, 0.1 * radius)), (0.3 * radius, np.inf)]
    levels = [blue[(low < depth) & (depth < high)] for low, high in zones]
    if not all(map(len, levels)):
        return np.nan
    skin, rim, core = map(np.median, levels)
    return float((skin - rim) / max(skin - core, 8))

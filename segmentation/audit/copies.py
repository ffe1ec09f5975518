"""Find photos that are copies of one another: saved again, resized, mirrored, turned, slightly cropped or brightened.

Dermoscopy photos all look alike to a perceptual hash: a dark spot in the middle. So coarse likeness only nominates a
few candidates for each photo. A pair counts once the two are aligned and their fine detail agrees too.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.arrays import Plane
from segmentation.audit.spectra import SIDE, WHOLE, Crop, Miniature, coarse_detail, spectrum, turned, turned_spectra
from segmentation.preprocess.planes import blur

FREQUENCIES = 10
CROPS = [WHOLE, (5, 5, 86), (10, 10, 76), (1, 1, 86), (1, 9, 86), (9, 1, 86), (9, 9, 86)]
"""The parts of a miniature that a cropped copy may resemble."""

CANDIDATES = 2
MOST_COPIES = 20
"""So many photos are aligned with each one: usually the first figure, and never more than the second."""
LEAST_LIKENESS, SAME = 0.55, 0.95
"""Cosines between spectra: below the first a photo is no candidate, and above the second it always is one."""
LEAST_AGREEMENT = 0.6
"""In ISIC 2017 `train`, different photos reach 0.45, and nearly all copies 0.7."""

RIM = 10
"""Pixels along a miniature's edges, which a crop may have taken."""

_ALIGNING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-3)


class Copy(NamedTuple):
    first: int
    second: int
    agreement: float
    """The correlation of their fine detail, once aligned."""


def find_copies(
    miniatures: Sequence[Miniature], progress: Callable[[Sequence[Any]], Iterable[Any]] = iter
) -> list[Copy]:
    """Return the pairs of places in `miniatures` that hold the same photo."""
    if len(miniatures) < 2:
        return []
    whole = np.array([spectrum(each, FREQUENCIES).ravel() for each in miniatures])
    found: dict[tuple[int, int], float] = {}
    for one in progress(range(len(miniatures))):
        for other, crop, turn in _candidates(miniatures[one], one, whole):
            pair = min(one, other), max(one, other)
            if pair not in found:
                agreement = _agreement(miniatures[one], crop, turned(miniatures[other], turn))
                if agreement >= LEAST_AGREEMENT:
                    found[pair] = agreement
    return [Copy(*pair, agreement) for pair, agreement in sorted(found.items())]


def _candidates(original: Miniature, place: int, whole: NDArray[np.float32]) -> Iterator[tuple[int, Crop, int]]:
    """Yield the photos most like a crop of this one, each with that crop and the turn that it needs."""
    views = turned_spectra(np.array([spectrum(original, FREQUENCIES, crop) for crop in CROPS]))
    likeness = views.reshape(-1, whole.shape[1]) @ whole.T
    best = likeness.max(axis=0)
    best[place] = -1
    near = np.flatnonzero(best >= LEAST_LIKENESS)
    # Where a photo has many copies, all of them are nearly the same as it.
    count = max(CANDIDATES, int((best > SAME).sum()))
    for other in near[np.argsort(-best[near])[: min(count, MOST_COPIES)]].tolist():
        crop, turn = np.unravel_index(likeness[:, other].argmax(), views.shape[:2])
        yield other, CROPS[crop], int(turn)


def _agreement(original: Miniature, crop: Crop, copy: Miniature) -> float:
    top, left, side = crop
    half = SIDE // 2
    warp = np.array([[side / SIDE, 0, left / 2], [0, side / SIDE, top / 2]], np.float32)
    template, image = (coarse_detail(each, half) for each in (copy, original))
    inner = np.zeros((half, half), np.uint8)
    inner[4:-4, 4:-4] = 1
    try:
        cv2.findTransformECC(template, image, warp, cv2.MOTION_AFFINE, _ALIGNING, inner, 3)
    except cv2.error:  # How it says that the two have nothing in common.
        return 0
    warp[:, 2] = 2 * warp[:, 2] + 0.5 - warp[:, :2].sum(axis=1) / 2  # From half the size to the miniature's own.
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    aligned = cv2.warpAffine(original.astype(np.float32), warp, (SIDE, SIDE), None, flags, cv2.BORDER_REPLICATE)
    a, b = (_fine_detail(each.astype(np.float32))[RIM:-RIM, RIM:-RIM].ravel() for each in (aligned, copy))
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-6))


def _fine_detail(plane: Plane) -> Plane:
    """Return small features, the faint as strong as the bold, so that two alike outlines or rulers are not enough."""
    smooth = blur(plane, 0.8)
    detail = smooth - blur(smooth, 1.6)
    return np.asarray(detail / (cv2.blur(abs(detail), (9, 9)) + 0.15), np.float32)

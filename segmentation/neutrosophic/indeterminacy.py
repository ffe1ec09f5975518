"""The neutrosophic image (Eq. 7) and the indeterminacy filter (Eqs. 8 and 9)."""

import cv2
import numpy as np

from segmentation.arrays import Plane
from segmentation.neutrosophic.shearlet import low_and_high
from segmentation.preprocess.planes import blur, rescale

SIGMA_STEPS = 6

NARROWEST = 0.25
"""A Gaussian narrower than this leaves an image as it is."""


def neutrosophic_map(image: Plane, scales: int) -> tuple[Plane, Plane]:
    """Return T and I: the shearlet low band and high-band magnitude, each scaled to 0..1.

    With no scales there is no transform: T is the image, and I its difference from a local mean.
    """
    low, high = low_and_high(image, scales) if scales else (image, abs(image - blur(image, 1.5)))
    return rescale(low), rescale(high)


def indeterminacy_filter(planes: list[Plane], indeterminacy: Plane, *, slope: float, floor: float) -> list[Plane]:
    """Smooth each pixel of each plane with a Gaussian of its own, σ = slope · I + floor.

    The direct sum's cost grows with σ², so each pixel is interpolated between the two nearest of a few whole blurs.
    """
    least, most = max(floor, NARROWEST), max(floor + slope, NARROWEST)
    if most < 1.01 * least:
        return [blur(plane, most) for plane in planes]
    sigma = np.maximum(slope * indeterminacy + floor, least)
    position = np.log(sigma / least) * np.float32(SIGMA_STEPS / np.log(most / least))
    filtered = [np.zeros_like(plane) for plane in planes]
    for step, width in enumerate(np.geomspace(least, most, SIGMA_STEPS + 1)):
        share = np.maximum(1 - abs(position - step), 0)
        for plane, total in zip(planes, filtered, strict=True):
            cv2.accumulateProduct(blur(plane, width), share, total)
    return filtered

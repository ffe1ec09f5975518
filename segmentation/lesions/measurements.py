"""Measure a lesion's size, shape and colour."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.arrays import Mask, Pixels, fit_within, resize_mask
from segmentation.lesions.pictures import lesion_box

MEASUREMENTS_VERSION = "1"
"""Change it whenever the same mask would get other values: stored measurements are reused by version."""

SHAPE_SIDE = 400
"""A larger lesion's shape is measured at this size. A border grows longer the closer one looks, so without a common
size the same lesion would be more irregular in a larger photo."""

COLOURS = ("red", "green", "blue", "lab_l", "lab_a", "lab_b")
MEASUREMENTS = (
    "area",
    "perimeter",
    "longest_diameter",
    "asymmetry_major",
    "asymmetry_minor",
    "border_irregularity",
    *(f"{colour}_{statistic}" for colour in COLOURS for statistic in ("mean", "sd")),
)
_POWERS_OF_LENGTH = {"area": 2, "perimeter": 1, "longest_diameter": 1}

# sRGB to CIE L*a*b* under D65, as scikit-image converts it.
_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92).astype(np.float32)
_TO_XYZ = np.array([[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]])
_WHITE = np.array([[0.95047], [1], [1.08883]])
_DARK = 0.008856
_TO_LAB = np.array([[0, 116, 0, -16], [500, -500, 0, 0], [0, 200, -200, 0]], np.float32)


def measure_lesion(pixels: Pixels, mask: Mask, *, scale: float = 1) -> dict[str, float | None]:
    """Return `MEASUREMENTS`. Lengths are in the mask's pixels times `scale`; the photo may be of another size.

    Asymmetry is the share of the lesion that its mirror image about a principal axis does not cover. Border
    irregularity is perimeter² / (4π × area), which is 1 for a disc. An empty mask has an area of 0 and nothing else.
    """
    area = int(np.count_nonzero(mask))
    found: dict[str, float | None] = dict.fromkeys(MEASUREMENTS) | {"area": area}
    if area:
        lesion = mask[lesion_box(mask)]
        fitted = resize_mask(lesion, fit_within(lesion.shape, SHAPE_SIDE)) if max(lesion.shape) > SHAPE_SIDE else lesion
        small = np.ascontiguousarray(fitted if fitted.any() else lesion).view(np.uint8)  # Far specks vanish if reduced.
        step = np.divide(lesion.shape, small.shape)[::-1]
        rings = [(ring * step).astype(np.float32) for ring in _borders(small)]
        perimeter = sum(_smoothed_length(ring, step.max()) for ring in rings)
        hull = cv2.convexHull(np.concatenate(rings)).astype(np.float64).reshape(-1, 2) @ (1, 1j)
        found["perimeter"], found["border_irregularity"] = perimeter, perimeter**2 / (4 * math.pi * area)
        found["longest_diameter"] = float(np.abs(hull - hull[:, None]).max())
        found["asymmetry_major"], found["asymmetry_minor"] = _asymmetries(small)
        shape = pixels.shape[0], pixels.shape[1]
        found |= _colours(pixels, mask if mask.shape == shape else resize_mask(mask, shape))
    return rescaled(found, scale)


def rescaled(found: dict[str, float | None], scale: float) -> dict[str, float | None]:
    """Return measurements with each length times `scale`."""
    sizes = {key: value * scale**power for key, power in _POWERS_OF_LENGTH.items() if (value := found[key]) is not None}
    return found | sizes


def _borders(mask: NDArray[np.uint8]) -> list[NDArray[np.float64]]:
    """Return rings of x, y that run midway between lesion and skin, as marching squares draws them."""
    spaced = np.zeros((2 * mask.shape[0] + 3, 2 * mask.shape[1] + 3), np.uint8)
    spaced[2:-1:2, 2:-1:2] = mask
    tent = np.array([1, 2, 1], np.float32)
    doubled = cv2.sepFilter2D(spaced, -1, tent, tent, borderType=cv2.BORDER_CONSTANT)  # 4 on the lesion, 2 midway.
    rings, _ = cv2.findContours((doubled >= 2).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [ring.astype(np.float64) / 2 for ring in rings]


def _smoothed_length(ring: NDArray[np.float32], pixel: float) -> float:
    # Simplifying takes out the pixels' staircase, which would add 5% to a disc's perimeter.
    tolerance = min(pixel, cv2.arcLength(ring, closed=True) / 40)
    return cv2.arcLength(cv2.approxPolyDP(ring, tolerance, closed=True), closed=True)


def _asymmetries(mask: NDArray[np.uint8]) -> tuple[float, float]:
    moments = cv2.moments(mask, binaryImage=True)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    twice_the_angle = math.atan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"])
    cosine, sine = math.cos(twice_the_angle), math.sin(twice_the_angle)

    def uncovered(mirror: NDArray[np.float64]) -> float:
        about_centre = np.column_stack([mirror, centre - mirror @ centre])
        mirrored = cv2.warpAffine(mask, about_centre, mask.shape[::-1], flags=cv2.INTER_NEAREST)
        return 1 - int(np.count_nonzero(mask & mirrored)) / moments["m00"]

    about_major = np.array([[cosine, sine], [sine, -cosine]])
    return uncovered(about_major), uncovered(-about_major)


def _colours(pixels: Pixels, mask: Mask) -> dict[str, float]:
    rgb = pixels.reshape(-1, 3).take(np.flatnonzero(mask), axis=0)[None]
    if not rgb.size:
        return {}
    xyz = cv2.transform(cv2.LUT(rgb, _LINEAR), _TO_XYZ / _WHITE)
    roots, dark = np.exp(np.log(np.maximum(xyz, _DARK)) / 3), xyz <= _DARK  # Several times as fast as `cbrt`.
    roots[dark] = 7.787 * xyz[dark] + 16 / 116
    means, sds = np.hstack([cv2.meanStdDev(rgb), cv2.meanStdDev(cv2.transform(roots, _TO_LAB))]).reshape(2, -1).tolist()
    return {
        f"{colour}_{name}": value
        for colour, *values in zip(COLOURS, means, sds, strict=True)
        for name, value in zip(("mean", "sd"), values, strict=True)
    }

"""Measure a lesion's size, shape and colour."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist
from skimage.color import rgb2lab
from skimage.measure import approximate_polygon, find_contours, regionprops

from segmentation.arrays import Mask, Pixels, fit_within, resize_mask
from segmentation.lesions.pictures import lesion_box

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


def measure_lesion(pixels: Pixels, mask: Mask, *, scale: float = 1) -> dict[str, float | None]:
    """Return `MEASUREMENTS`. Lengths are in the mask's pixels times `scale`; the photo may be of another size.

    Asymmetry is the share of the lesion that its mirror image about a principal axis does not cover. Border
    irregularity is perimeter² / (4π × area), which is 1 for a disc. An empty mask has an area of 0 and nothing else.
    """
    found: dict[str, float | None] = dict.fromkeys(MEASUREMENTS) | {"area": int(np.count_nonzero(mask)) * scale**2}
    if not mask.any():
        return found
    lesion = mask[lesion_box(mask)]
    small = resize_mask(lesion, fit_within(lesion.shape, min(SHAPE_SIDE, max(lesion.shape))))
    small = small if small.any() else lesion  # A few far specks vanish when reduced.
    step = np.divide(lesion.shape, small.shape)
    rings = [ring * step for ring in find_contours(np.pad(small, 1), 0.5)]
    # Simplifying takes out the pixels' staircase, which would add 5% to a disc's perimeter.
    perimeter = sum(_length(approximate_polygon(ring, min(step.max(), _length(ring) / 40))) for ring in rings)
    border = np.concatenate(rings)
    found |= {
        "perimeter": perimeter * scale,
        "longest_diameter": float(pdist(border[ConvexHull(border).vertices]).max()) * scale,
        "border_irregularity": perimeter**2 / (4 * math.pi * int(np.count_nonzero(lesion))),
    }
    found["asymmetry_major"], found["asymmetry_minor"] = _asymmetries(small)
    return found | _colours(pixels[resize_mask(mask, (pixels.shape[0], pixels.shape[1]))])


def _length(ring: NDArray[np.float64]) -> float:
    return float(np.hypot(*np.diff(ring, axis=0).T).sum())


def _asymmetries(mask: Mask) -> tuple[float, float]:
    region = regionprops(mask.astype(np.uint8))[0]
    points, angle = region.coords, region.orientation

    def uncovered(across: NDArray[np.float64]) -> float:
        mirrored = np.rint(points - 2 * np.outer((points - region.centroid) @ across, across)).astype(int)
        inside = mirrored[((mirrored >= 0) & (mirrored < mask.shape)).all(axis=1)]
        return 1 - int(mask[inside[:, 0], inside[:, 1]].sum()) / len(points)

    major = np.array([math.cos(angle), math.sin(angle)])
    return uncovered(np.array([-major[1], major[0]])), uncovered(major)


def _colours(rgb: NDArray[np.uint8]) -> dict[str, float]:
    if not len(rgb):
        return {}
    values = np.hstack([rgb, rgb2lab(rgb)])
    means = {f"{colour}_mean": float(mean) for colour, mean in zip(COLOURS, values.mean(axis=0), strict=True)}
    return means | {f"{colour}_sd": float(sd) for colour, sd in zip(COLOURS, values.std(axis=0), strict=True)}

"""The working image, and small operations on planes of its size."""

import math
from functools import lru_cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.arrays import Mask, Pixels, Plane, Shape, fit_within, resize_pixels
from segmentation.photo import Photo

WORKING_SIDE = 256
"""No step looks at a photo in more detail than this longer side."""

THINNEST = 16
"""A strip thinner than this is stretched, because filters and level sets need some rows to work on."""


def scaled(pixels: Pixels, side: int) -> Pixels:
    """Return `pixels` with a longer side of `side`."""
    rows, columns = fit_within(pixels.shape, side)
    return resize_pixels(pixels, (max(rows, THINNEST), max(columns, THINNEST)))


def working_pixels(photo: Photo) -> Pixels:
    """Return the photo at the working size."""
    return scaled(photo.pixels, WORKING_SIDE)


def working_grey(photo: Photo) -> Plane:
    """Return the photo's luminance, from 0 to 1, at the working size."""
    return cv2.cvtColor(photo.shared(working_pixels), cv2.COLOR_RGB2GRAY).astype(np.float32) / np.float32(255)


def blur(plane: Plane, sigma: float) -> Plane:
    """Smooth with a Gaussian; a `sigma` of 0 changes nothing."""
    if sigma <= 0:
        return plane
    size = 2 * int(np.ceil(3 * sigma)) + 1
    return cast(Plane, cv2.GaussianBlur(plane, (size, size), sigma, borderType=cv2.BORDER_REFLECT))


def gradient(plane: Plane) -> Plane:
    """Return the Sobel gradient's magnitude."""
    return cast(Plane, cv2.magnitude(cv2.Sobel(plane, cv2.CV_32F, 1, 0), cv2.Sobel(plane, cv2.CV_32F, 0, 1)))


def rescale(plane: Plane, low: float | None = None, high: float | None = None) -> Plane:
    """Map `low`..`high`, by default the plane's own range, to 0..1. A flat plane becomes 0."""
    low = float(plane.min()) if low is None else low
    high = float(plane.max()) if high is None else high
    # The floor keeps the rounding noise of a flat plane from being stretched into a pattern.
    if high - low < 1e-4:
        return np.zeros_like(plane)
    return np.clip((plane - np.float32(low)) / np.float32(high - low), 0, 1)


def mean_within(plane: Plane, region: Mask) -> float:
    """Return the mean over `region`, or 0 if it is empty."""
    return cv2.mean(plane, region.view(np.uint8))[0]


def distance_to(region: Mask) -> Plane:
    """Return each pixel's distance to `region` in pixels; if that is empty, a distance longer than the image."""
    distance = cv2.distanceTransform((~region).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    return cast(Plane, np.minimum(distance, sum(region.shape)))


def signed_distance(mask: Mask) -> Plane:
    """Return the distance from the outline, positive inside. The outline runs half way between pixel centres."""
    return cast(Plane, distance_to(~mask) - distance_to(mask) + (np.float32(0.5) - mask))


def depth_in(plane: Plane) -> Plane:
    """Return the signed distance to where `plane` passes 0, positive inside, and exact to a part of a pixel there."""
    depth = signed_distance(plane > 0)
    rim = np.abs(depth) < 1
    slope = np.hypot(*(each[rim] for each in slopes(plane)))
    exact = np.clip(np.abs(plane[rim]) / np.maximum(slope, 1e-6), 0.01, 1)
    depth[rim] = np.copysign(exact, depth[rim])
    return depth


def radius_of(mask: Mask) -> float:
    """Return the radius of a disc of the mask's area."""
    return max(1.0, math.sqrt(np.count_nonzero(mask) / math.pi))


def slopes(plane: Plane) -> list[Plane]:
    """Return the change from cell to cell, down and across."""
    return [cast(Plane, cv2.Sobel(plane, cv2.CV_32F, dx, 1 - dx, ksize=1, scale=0.5)) for dx in (0, 1)]


def disc(radius: int) -> NDArray[np.uint8]:
    """Return a round structuring element."""
    return cast(NDArray[np.uint8], cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2))


@lru_cache(maxsize=16)
def squared_radius(shape: Shape) -> Plane:
    """Return each pixel's squared distance from the centre: 1 at the middle of each side, 2 in the corners."""
    y, x = (np.linspace(-1, 1, side, dtype=np.float32) for side in shape)
    return y[:, None] ** 2 + x**2

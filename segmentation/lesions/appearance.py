"""Attributes measured from a photo alone, for breaking results down: skin tone, contrast, hair and a dark frame.

No mask is used, so correcting a reference never moves a case to another group.
"""

from functools import reduce

import cv2
import numpy as np

from segmentation.arrays import Mask, Pixels, resize_mask
from segmentation.preprocess.frame import dark_frame
from segmentation.preprocess.histogram import histogram, otsu_threshold
from segmentation.preprocess.planes import disc, distance_to, scaled, squared_radius

MEASURED_ATTRIBUTES = ("ita", "contrast", "hair", "dark_frame")

HAIR_SIDE, COLOUR_SIDE = 256, 64
"""The longer side, in pixels, at which each is measured."""

HAIR_DEPTH = 9
"""A hair is this many grey levels darker than the skin on both sides of it."""
STROKE = 11
"""A hair runs straight for at least this many pixels. A ruler's ticks and a pigment network's lines do not."""
LEAST_HAIR = 80
"""Pixels of such strokes, beside those along one straight line, which is usually a ruler."""
RULER_WIDTH = 9
MOST_CROWDED = 0.4
"""Where dark specks fill more of a neighbourhood than this, they are pigment."""
RIM = 16
"""Scanned photos have a dark line round them, and some dermoscopes a scale there."""
LEAST_FRAME = 0.02
"""The share of the photo from which dark corners count as a frame."""
CENTRE_WEIGHT = 4
"""How steeply a pixel counts for less towards the corners, in telling lesion from skin."""
HALO = 2
"""Pixels beside the lesion and the frame whose colour is neither's."""

_ANGLES = np.linspace(0, np.pi, 24, endpoint=False)
_NORMALS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
_STROKES = [
    cv2.line(np.zeros((STROKE, STROKE), np.uint8), STROKE // 2 - end, STROKE // 2 + end, 1)
    for end in np.rint(STROKE // 2 * _NORMALS.T[::2]).astype(int)
]


def measure_appearance(pixels: Pixels) -> dict[str, str]:
    """Return a photo's measured attributes, as texts like any other attribute's."""
    detailed = scaled(pixels, HAIR_SIDE)
    small = scaled(detailed, COLOUR_SIDE)
    frame = dark_frame(small)
    field = distance_to(frame) > HALO
    found = {"hair": _has_hair(detailed, field), "dark_frame": frame.mean() > LEAST_FRAME}
    return _colours(small, field) | {name: "yes" if present else "no" for name, present in found.items()}


def typology_angle(lightness: float, yellowness: float) -> float:
    """Return the individual typology angle, in degrees, of CIELAB's L* and b*.

    Skin under a dermoscope is often bluish. The usual arctan of a ratio would then call the palest skin the darkest.
    """
    return float(np.degrees(np.arctan2(lightness - 50, yellowness)))


def _colours(pixels: Pixels, field: Mask) -> dict[str, str]:
    if not field.any():
        return {}
    lab = cv2.cvtColor(cv2.medianBlur(pixels, 3) * np.float32(1 / 255), cv2.COLOR_RGB2Lab)
    lightness, central = (
        lab[..., 0].astype(np.float32) / 100,
        np.exp(-CENTRE_WEIGHT * squared_radius(field.shape)) * field,
    )
    dark = field & (lightness < otsu_threshold(histogram(lightness, central)))
    skin = field & (distance_to(dark) > HALO)
    tone = np.median(lab[skin if skin.any() else field], axis=0)
    contrast = np.linalg.norm(np.average(lab[dark], axis=0, weights=central[dark]) - tone) if dark.any() else 0
    measured = {"ita": typology_angle(tone[0], tone[2]), "contrast": contrast}
    # A whole number is written as a table's cell is read, so that it comes back from an export unchanged.
    return {name: f"{value:z.1f}".removesuffix(".0") for name, value in measured.items()}


def _has_hair(pixels: Pixels, field: Mask) -> bool:
    dark = cv2.morphologyEx(cv2.extractChannel(pixels, 0), cv2.MORPH_BLACKHAT, disc(2)) > HAIR_DEPTH
    thin = (dark & resize_mask(field, dark.shape)).view(np.uint8)
    thin[:RIM] = thin[-RIM:] = thin[:, :RIM] = thin[:, -RIM:] = 0
    # Pigment is dense with such specks, and some line up by chance.
    thin &= cv2.blur(thin * np.uint8(255), (STROKE, STROKE)) < 255 * MOST_CROWDED
    if cv2.countNonZero(thin) <= LEAST_HAIR:
        return False
    strokes = reduce(cv2.max, (cv2.erode(thin, stroke) for stroke in _STROKES))
    if len(points := np.argwhere(strokes.view(bool))) <= LEAST_HAIR:
        return False
    offsets = np.sort(points @ _NORMALS, axis=0).T
    along_one = max((row.searchsorted(row + RULER_WIDTH) - np.arange(len(row))).max(initial=0) for row in offsets)
    return len(points) - int(along_one) > LEAST_HAIR

"""Find the field of view: the photo without the dermoscope's dark corners and without marker stickers."""

import cv2
import numpy as np

from segmentation.arrays import Mask, Pixels
from segmentation.preprocess.cleanup import convex_hull
from segmentation.preprocess.colour import optical_density
from segmentation.preprocess.planes import distance_to, squared_radius

DARK = 0.4
"""A frame is darker than this share of the photo's bright parts."""

FRINGE = 0.025
"""How far a frame's or sticker's blurred edge reaches, as a share of the longer side."""

SMALLEST_FIELD = 0.15

TINT_OF_BLUE, TINT_OF_GREEN = 0.35, 0.25
"""Skin's optical density in these channels moves with red's to within this much. A sticker's does not."""
LEAST_PIGMENT = 0.15
"""The density in red, above the skin's, from which a brown patch is lesion."""
CENTRE = 0.005
"""The squared radius of the photo's middle, which no sticker covers."""


def dark_frame(pixels: Pixels) -> Mask:
    """Return the dark corners, bars or ring round the photo, if at least two of its corners are dark."""
    brightness = np.maximum(pixels[..., 0], pixels[..., 1])
    dark = brightness < DARK * np.percentile(brightness[::4, ::4], 90)
    if np.count_nonzero(dark[[0, 0, -1, -1], [0, -1, 0, -1]]) < 2:
        return np.zeros_like(dark)
    # A lens's field is convex. So the hull of the lit pixels takes back a dark lesion, even one touching the frame.
    # The median drops lettering printed on the frame, which would stretch the hull.
    return ~convex_hull(cv2.medianBlur((~dark).view(np.uint8), 5).view(bool))


def stickers(pixels: Pixels, field: Mask) -> Mask:
    """Return patches that come in from the edge, do not cover the centre, and have no colour of skin or lesion."""
    density = optical_density(pixels)
    usual = np.median(density[::3, ::3][field[::3, ::3]], axis=0)
    red, green, blue = (density[..., channel] - usual[channel] for channel in range(3))
    tinted = (abs(red - blue) > TINT_OF_BLUE) | (abs(red - green) > TINT_OF_GREEN)
    pigment = (red > LEAST_PIGMENT) & (green > red) & (blue > red)
    # Where the lesion fills most of the photo, the usual colour is the lesion's, and skin is what differs from it.
    paler_skin = (red < 0) & (green < red) & (blue < red)
    count, labels = cv2.connectedComponents((tinted & ~pigment & ~paler_skin & field).view(np.uint8))
    foreign = np.zeros(count, bool)
    foreign[labels[[0, -1]]] = foreign[labels[:, [0, -1]]] = True
    foreign[labels[squared_radius(field.shape) < CENTRE]] = foreign[0] = False
    return foreign.take(labels)


def field_of_view(pixels: Pixels) -> Mask:
    """Return where the photo shows skin. If that would be next to nothing, the rules have misread it: keep it all."""
    frame = dark_frame(pixels)
    if (~frame[::3, ::3]).mean() >= SMALLEST_FIELD:
        field: Mask = distance_to(frame | stickers(pixels, ~frame)) > FRINGE * max(frame.shape)
        if field.mean() >= SMALLEST_FIELD:
            return field
    return np.ones_like(frame)

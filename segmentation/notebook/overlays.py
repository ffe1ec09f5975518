"""Draw outlines over a photo."""

from itertools import batched

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from segmentation.arrays import fit_within, resize_mask, resize_pixels
from segmentation.io.masks import read_mask
from segmentation.io.pictures import PhotoSource, read_picture

SIDE = 768
REFERENCE_COLOUR = "#f0231a"
RESULT_COLOURS = ("#0a5cff", "#00c853", "#ffd600", "#00e5ff", "#d500f9", "#ffffff")

_DASH, _LINE, _TEXT, _GAP = 9, 2, 15, 6


def overlay(photo: PhotoSource, reference: PhotoSource | None = None, **masks: PhotoSource) -> Image.Image:
    """Draw masks' outlines over a photo, with a legend.

    Parameters
    ----------
    photo : path, file, Pillow image or array
        The photo.
    reference : path, file, Pillow image or array, optional
        The true mask. It is drawn red and dashed.
    **masks
        Masks or probability maps of any size, by the name to give each. The first is drawn blue.

    Returns
    -------
    Pillow image
        768 pixels on its longer side. A notebook shows it, and ``save`` writes it.

    Examples
    --------
    >>> mask = segmentation.segment("photo.jpg", "threshold")
    >>> picture = segmentation.overlay("photo.jpg", reference="photo_segmentation.png", ours=mask)
    >>> picture.size
    (768, 576)
    """
    read = read_picture(photo, SIDE)
    shape = fit_within(read.full_shape, SIDE)
    picture = Image.fromarray(resize_pixels(read.pixels, shape))
    layers = [
        (name, read_mask(mask, predicted=True), RESULT_COLOURS[place % len(RESULT_COLOURS)], False)
        for place, (name, mask) in enumerate(masks.items())
    ]
    if reference is not None:
        layers.append(("reference", read_mask(reference), REFERENCE_COLOUR, True))
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(_TEXT)
    for _, mask, colour, dashed in layers:
        rings, _ = cv2.findContours(resize_mask(mask, shape).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        for ring in rings:
            points = [(x, y) for x, y in ring.reshape(-1, 2).tolist()]
            for stroke in list(batched(points, _DASH))[::2] if dashed else [[*points, points[0]]]:
                pen.line(stroke, colour, _LINE, joint="curve")
    for line, (name, _, colour, _) in enumerate(layers):
        top = _GAP + line * (_TEXT + _GAP)
        pen.rectangle((_GAP, top + 2, _GAP + _TEXT - 2, top + _TEXT), colour, "white")
        pen.text((_TEXT + 2 * _GAP, top), name, "black", font, stroke_width=2, stroke_fill="white")
    return picture

"""Find the detail of a lesion's border, which the network's small picture cannot hold."""

from typing import cast

import cv2
import numpy as np

from segmentation.arrays import Pixels, Plane
from segmentation.preprocess.planes import blur, disc, radius_of, slopes

# Detail lies between these two scales, as shares of the lesion's radius. Below the finest, in pixels, is noise.
FINE, COARSE, FINEST = 0.01, 0.04, 0.8
REACH = 0.04
"""The outline moves by up to about this share of the radius, however vague the network is there."""
HAIR_RADIUS = 1 / 256
"""Dark lines up to this half width, as a share of the picture's length, are not pigment."""
# The border is where the logit is within the first figure of 0. No detail outweighs a logit of the second.
BORDER_LOGITS, MOST_LOGITS = 1.5, 4
# Added to the light, so that black is not endlessly dark, and to the contrast, so that flat skin's grain stays small.
STRAY_LIGHT, LEAST_CONTRAST = 16, 0.015


def pigment_detail(picture: Pixels, logit: Plane) -> Plane:
    """Return what to add to the logit so that the outline moves out round pigment, and in at its gaps."""
    border = np.abs(logit) < BORDER_LOGITS
    if not border.any():
        return np.zeros_like(logit)
    radius = radius_of(logit > 0)
    # Melanin and blood both absorb blue.
    blue = cv2.morphologyEx(picture[..., 2], cv2.MORPH_CLOSE, disc(round(HAIR_RADIUS * max(logit.shape))))
    pigment = blur(-np.log(blue.astype(np.float32) + STRAY_LIGHT), max(FINEST, FINE * radius))
    detail = pigment - blur(pigment, COARSE * radius)
    detail -= np.median(detail[border])
    darker = np.tanh(detail / (3 * np.median(np.abs(detail[border])) + LEAST_CONTRAST))
    steepness = blur(np.hypot(*slopes(logit)), 2)
    return cast(Plane, darker * np.minimum(REACH * radius * steepness, MOST_LOGITS))

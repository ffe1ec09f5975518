"""Remove hair, ruler marks and glints."""

from typing import cast

import cv2

from segmentation.arrays import Pixels
from segmentation.preprocess.planes import disc


def remove_hair(pixels: Pixels) -> Pixels:
    """Close over dark lines up to 4 working pixels wide, then take the median, which drops small bright spots."""
    return cast(Pixels, cv2.medianBlur(cv2.morphologyEx(pixels, cv2.MORPH_CLOSE, disc(2)), 5))

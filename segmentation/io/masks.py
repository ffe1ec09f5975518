"""Decode and encode masks."""

import cv2
import numpy as np
from PIL import Image

from segmentation.arrays import Mask
from segmentation.io.pictures import PhotoSource


def read_mask(source: PhotoSource) -> Mask:
    """Decode a mask at its own size."""
    if isinstance(source, np.ndarray):
        return source > 0
    image = source if isinstance(source, Image.Image) else Image.open(source)
    return np.asarray(image.convert("L")) > 127


def encode_mask(mask: Mask) -> bytes:
    """Return an 8-bit PNG, lesion white."""
    return cv2.imencode(".png", mask.astype(np.uint8) * np.uint8(255))[1].tobytes()

"""Pictures of an outlined lesion."""

import cv2
import numpy as np

from segmentation.arrays import Mask, Pixels, resize_mask

BLUE = (10, 92, 255)


def lesion_box(mask: Mask, margin: float = 0) -> tuple[slice, slice]:
    """Return the rows and columns round a mask that is not empty, widened by `margin` times its longer side."""
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    pad = round(margin * max(width, height))
    return slice(max(0, top - pad), top + height + pad), slice(max(0, left - pad), left + width + pad)


def crop_lesion(pixels: Pixels, mask: Mask, *, margin: float = 0.1, blank: bool = False) -> Pixels | None:
    """Cut the lesion out of its photo, with the skin kept or black. Return None if there is no lesion."""
    mask = resize_mask(mask, (pixels.shape[0], pixels.shape[1]))
    if not mask.any():
        return None
    box = lesion_box(mask, margin)
    return pixels[box] * mask[box][..., None] if blank else pixels[box]


def draw_outline(pixels: Pixels, mask: Mask) -> Pixels:
    """Return a copy of the photo with the mask's outline in blue."""
    mask = resize_mask(mask, (pixels.shape[0], pixels.shape[1]))
    rings, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    drawn = pixels.copy()
    cv2.polylines(drawn, rings, True, BLUE, max(2, max(mask.shape) // 400), cv2.LINE_AA)
    return drawn


def encode_png(pixels: Pixels) -> bytes:
    """Return a lossless picture that holds pixels and nothing else."""
    return cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()

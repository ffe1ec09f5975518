"""Find the field of view: the photo without the dermoscope's dark corners and frames."""

import cv2
import numpy as np

from segmentation.arrays import Mask, Pixels
from segmentation.preprocess.planes import distance_to, squared_radius


def field_of_view(pixels: Pixels) -> Mask:
    """Return where the photo shows skin."""
    brightness = cv2.max(pixels[..., 0], pixels[..., 1])
    dark = (brightness < 0.4 * np.percentile(brightness[::4, ::4], 80)) & (squared_radius(brightness.shape) > 0.6)
    _, labels = cv2.connectedComponents(dark.view(np.uint8))
    corners = labels[[0, 0, -1, -1], [0, -1, 0, -1]]
    if np.count_nonzero(corners) < 2:
        return np.ones(dark.shape, bool)
    return distance_to(np.isin(labels, corners[corners > 0])) > 6

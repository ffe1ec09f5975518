"""Masks as COCO polygons."""

import cv2
import numpy as np

from segmentation.arrays import Mask
from segmentation.lesions.pictures import lesion_box


def coco_annotation(mask: Mask) -> dict[str, object] | None:
    """Return the `segmentation`, `area` and `bbox` of a mask, in its pixels, or None if it is empty.

    A COCO polygon has no holes, so a hole is joined to the border round it by a cut of no width.
    """
    if not mask.any():
        return None
    rows, columns = lesion_box(mask)
    # Traced at twice the size, a ring runs a quarter pixel inside the pixels' edges, and is then rounded onto them.
    doubled = mask[rows, columns].repeat(2, axis=0).repeat(2, axis=1).view(np.uint8)
    traced, links = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rings = [_on_edges(ring.reshape(-1, 2)) + np.array([columns.start, rows.start]) for ring in traced]
    polygons = {index: ring for index, ring in enumerate(rings) if links[0, index, 3] < 0}
    for hole, outer in zip(rings, links[0, :, 3], strict=True):
        if outer >= 0:
            polygons[outer] = np.vstack([polygons[outer], rings[outer][:1], hole, hole[:1]])
    return {
        "segmentation": [polygon.ravel().tolist() for polygon in polygons.values()],
        "area": int(np.count_nonzero(mask)),
        "bbox": [columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start],
    }


def _on_edges(doubled: cv2.typing.MatLike) -> cv2.typing.MatLike:
    corners = (doubled + 1) // 2
    return np.asarray(corners[(corners != np.roll(corners, 1, axis=0)).any(axis=1)])

"""Polygons to pixels and back. Coordinates are continuous: the first pixel covers 0 to 1."""

import cv2
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_masks

from segmentation.arrays import Mask, Shape
from segmentation.errors import InputError
from segmentation.formats.rle import paint_columns, unpack_coco
from segmentation.lesions.pictures import lesion_box

type Ring = NDArray[np.float64] | NDArray[np.int32]
"""Corners × (x, y)."""

type Patch = tuple[int, int, Mask]
"""Part of a mask: its top row, its left column and its pixels."""

LONGEST_BORDER = 4e6
"""In pixels. Filling takes memory by the length of the border."""
TOLERANCES = (4, 2, 1)
LEAST_JACCARD = 0.995
FEW_CORNERS = 32


def fill(ring: Ring, shape: Shape) -> Patch:
    """Fill a polygon as COCO's evaluation does: by pixels' centres, and by the even-odd rule."""
    x, y = np.ascontiguousarray(ring.T, float)
    low_x, high_x, low_y, high_y = x.min(), x.max(), y.min(), y.max()
    border = np.abs(x[1:] - x[:-1]).sum() + np.abs(y[1:] - y[:-1]).sum()
    if not border + abs(low_x) + abs(low_y) <= LONGEST_BORDER:
        raise InputError(f"A polygon's border is over the limit of {LONGEST_BORDER:,.0f} pixels, or is not numbers.")
    left, top = max(0, int(low_x)), max(0, int(low_y))
    width, height = min(shape[1], int(high_x) + 1) - left, min(shape[0], int(high_y) + 1) - top
    if width < 1 or height < 1:
        return 0, 0, np.zeros((0, 0), bool)
    # It rounds to fifths of a pixel. Doing that first makes the shift to the polygon's own box change nothing.
    fifths = np.trunc(5 * ring + 0.5) - (5 * left, 5 * top)
    corners = ((fifths - (fifths < 0)) / 5).ravel()
    (encoded,) = coco_masks.frPyObjects([corners], height, width)
    blank, pixels = paint_columns(unpack_coco(encoded["counts"].decode()), (height, width))
    return top, left + blank, pixels


def exact_polygons(mask: Mask) -> list[Ring]:
    """Return a polygon for each piece, along the pixels' edges. A hole is joined to its border by a cut of no width."""
    return [_joined(piece) for piece in _pieces(mask)]


def simple_polygons(mask: Mask) -> list[Ring]:
    """Return polygons with few enough corners to edit, which still give every piece and hole, and the same area."""
    if not (pieces := _pieces(mask)):
        return []
    rows, columns = box = lesion_box(mask)
    lesion, origin = mask[box], np.array([columns.start, rows.start])
    parts = _count_rings(lesion)
    for tolerance in TOLERANCES:
        polygons = [_joined([_simplified(ring, tolerance) for ring in piece]) for piece in pieces]
        redrawn = np.zeros_like(lesion)
        for top, left, pixels in (fill(each - origin, (lesion.shape[0], lesion.shape[1])) for each in polygons):
            redrawn[top : top + pixels.shape[0], left : left + pixels.shape[1]] |= pixels
        jaccard = np.count_nonzero(redrawn & lesion) / np.count_nonzero(redrawn | lesion)
        if jaccard >= LEAST_JACCARD and _count_rings(redrawn) == parts:
            return polygons
    return [_joined(piece) for piece in pieces]


def _pieces(mask: Mask) -> list[list[Ring]]:
    """Return each piece's border, followed by its holes'."""
    if not mask.any():
        return []
    rows, columns = lesion_box(mask)
    # Traced at twice the size, a ring runs a quarter pixel inside the pixels' edges, and is then rounded onto them.
    doubled = cv2.resize(mask[rows, columns].view(np.uint8), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    traced, links = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    corners = ((ring.reshape(-1, 2) + 1) // 2 + np.array([columns.start, rows.start]) for ring in traced)
    rings = [ring[(ring != np.roll(ring, 1, axis=0)).any(axis=1)].astype(np.int32) for ring in corners]
    pieces: dict[int, list[Ring]] = {index: [ring] for index, ring in enumerate(rings) if links[0, index, 3] < 0}
    for hole, outer in zip(rings, links[0, :, 3], strict=True):
        if outer >= 0:
            pieces[outer].append(hole)
    return list(pieces.values())


def _joined(piece: list[Ring]) -> Ring:
    border, *holes = piece
    nearest = [(int(np.abs(border - hole[0]).sum(axis=1).argmin()), hole) for hole in holes]
    stretches, start = [], 0
    for corner, hole in sorted(nearest, key=lambda each: each[0]):
        stretches += [border[start : corner + 1], hole, hole[:1]]
        start = corner
    return np.vstack([*stretches, border[start:]])


def _simplified(ring: Ring, tolerance: float) -> Ring:
    fewer = cv2.approxPolyDP(ring, tolerance, closed=True).reshape(-1, 2).astype(np.int32)
    return ring if len(ring) <= FEW_CORNERS or len(fewer) < 3 else fewer


def _count_rings(mask: Mask) -> int:
    return len(cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0])

"""Polygons to pixels and back. Coordinates are continuous: the first pixel covers 0 to 1."""

import cv2
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_masks

from segmentation.arrays import Mask, Shape
from segmentation.errors import InputError
from segmentation.formats.rle import paint_columns, unpack_coco
from segmentation.lesions.pictures import lesion_box
from segmentation.metrics.overlap import jaccard

type Ring = NDArray[np.float64] | NDArray[np.int32]
"""Corners × (x, y)."""

type Patch = tuple[int, int, Mask]
"""Part of a mask: its top row, its left column and its pixels."""

LONGEST_BORDER = 4e6
"""In pixels. Filling takes memory by the length of the border."""
SMALL_CANVAS = 512 * 512
"""On a larger one, it pays to fill a polygon within its own box."""
TOLERANCES = (4, 2, 1)
LEAST_JACCARD = 0.995
FEW_CORNERS = 32


def fill(ring: Ring, shape: Shape) -> Patch:
    """Fill a polygon as COCO's evaluation does: by pixels' centres, and by the even-odd rule."""
    if not np.abs(ring).max() * 4 * len(ring) <= LONGEST_BORDER:  # The bound is quicker than the length.
        border = np.abs(np.diff(ring, axis=0, prepend=0)).sum()
        if not border <= LONGEST_BORDER:
            raise InputError(f"A polygon's border is over the limit of {LONGEST_BORDER:,.0f} pixels, or not numbers.")
    top, left, (height, width) = 0, 0, shape
    if height * width > SMALL_CANVAS:
        x, y = ring.T
        left, top = max(0, int(x.min())), max(0, int(y.min()))
        width, height = max(1, min(width, int(x.max()) + 1) - left), max(1, min(height, int(y.max()) + 1) - top)
        # pycocotools rounds to fifths of a pixel. Doing that first makes the shift to this box change nothing.
        fifths = np.trunc(5 * ring + 0.5) - (5 * left, 5 * top)
        ring = (fifths - (fifths < 0)) / 5
    (encoded,) = coco_masks.frPyObjects([ring.ravel()], height, width)
    blank, pixels = paint_columns(unpack_coco(encoded["counts"]), (height, width))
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
        if jaccard(redrawn, lesion) >= LEAST_JACCARD and _count_rings(redrawn) == parts:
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

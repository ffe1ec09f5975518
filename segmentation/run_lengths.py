"""Masks as runs of pixels. Work on them follows the outline's length, not the photo's area."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.arrays import Mask, Plane, Shape, fit_within


@dataclass(frozen=True, eq=False)
class Runs:
    shape: Shape
    edges: NDArray[np.intp]
    """Where the lesion starts and stops, in order, as `row * (width + 1) + column`."""

    @classmethod
    def from_mask(cls, mask: Mask) -> Self:
        height, width = mask.shape
        framed = np.zeros((height, width + 2), bool)
        framed[:, 1:-1] = mask
        return cls((height, width), np.flatnonzero(framed[:, 1:] != framed[:, :-1]))

    @classmethod
    def where_positive(cls, plane: Plane, shape: Shape) -> Self:
        """Return where `plane`, interpolated to a `shape` no smaller than its own, is above 0."""
        (height, width), narrow = shape, plane.shape[1]
        tall = cv2.resize(plane, (narrow, height), interpolation=cv2.INTER_LINEAR)
        rows, columns = np.divmod(cls.from_mask(tall > 0).edges, narrow + 1)
        left, right = tall[rows, np.maximum(columns - 1, 0)], tall[rows, np.minimum(columns, narrow - 1)]
        share = np.divide(left, left - right, out=np.full(len(rows), 0.5), where=left != right)
        places = np.clip(np.ceil((columns - 0.5 + share) * width / narrow - 0.5), 0, width).astype(np.intp)
        edges, counts = np.unique(rows * (width + 1) + places, return_counts=True)
        return cls(shape, edges[counts % 2 == 1])  # A run may have shrunk to nothing.

    @classmethod
    def disc(cls, x: int, y: int, radius: int, shape: Shape) -> Self:
        rows = np.arange(max(0, y - radius), min(shape[0], y + radius + 1))
        half = np.sqrt(radius**2 - (rows - y) ** 2).astype(np.intp)
        ends = np.stack([np.maximum(x - half, 0), np.minimum(x + half + 1, shape[1])], axis=1)
        return cls(shape, (rows[:, None] * (shape[1] + 1) + ends).ravel())

    def holds(self, x: int, y: int) -> bool:
        return bool(np.searchsorted(self.edges, y * (self.shape[1] + 1) + x, "right") % 2)

    def combine(self, rule: Callable[..., NDArray[np.bool_]], *others: Runs) -> Self:
        """Apply a rule for each pixel, such as `lambda a, b: a & ~b`. It must give false where all are false."""
        edges = [self.edges, *(each.edges for each in others)]
        places = np.unique(np.concatenate(edges))
        inside = rule(*(np.searchsorted(each, places, "right") % 2 == 1 for each in edges))
        return type(self)(self.shape, places[np.diff(inside, prepend=False)])

    def to_mask(self) -> Mask:
        height, width = self.shape
        lengths = np.diff(self.edges - self.edges // (width + 1), prepend=0, append=height * width)
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(height, width)

    def reduced(self, longest: int) -> Mask:
        """Return the mask sampled at no more than `longest` pixels a side."""
        height, width = self.shape
        if max(height, width) <= longest:
            return self.to_mask()
        rows, columns = fit_within(self.shape, longest)
        row, column = np.divmod(self.edges, width + 1)
        narrow = row * (columns + 1) + np.rint(column * columns / width).astype(np.intp)
        return Runs((height, columns), narrow).to_mask()[(2 * np.arange(rows) + 1) * height // (2 * rows)]

    def rows(self) -> list[list[int]]:
        """Return, for each row, the columns where the lesion starts and stops."""
        row, column = np.divmod(self.edges, self.shape[1] + 1)
        columns, starts = column.tolist(), np.searchsorted(row, np.arange(self.shape[0] + 1)).tolist()
        return [columns[start:stop] for start, stop in pairwise(starts)]

"""The image that a method sees."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Self, cast

import numpy as np

from segmentation.arrays import Pixels, Shape, fit_within, resize_pixels

BASE_SIDE = 512
"""Every interface reduces a photo to this longer side first, so a mask never depends on how it was asked for."""


@dataclass(frozen=True, eq=False)
class Photo:
    """An upright photo, at most `BASE_SIDE` pixels long, with the size that it had."""

    pixels: Pixels
    full_shape: Shape
    _results: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def from_pixels(cls, pixels: Pixels, full_shape: Shape | None = None) -> Self:
        """Reduce RGB pixels to the base size. Give `full_shape` if the decoder has already reduced them."""
        full_shape = full_shape or (pixels.shape[0], pixels.shape[1])
        if max(full_shape) > BASE_SIDE:
            pixels = resize_pixels(pixels, fit_within(full_shape, BASE_SIDE))
        frozen = np.array(pixels, order="C")
        frozen.flags.writeable = False  # Methods share it.
        return cls(frozen, full_shape)

    def shared[T](self, step: Callable[..., T], *args: Hashable) -> T:
        """Return `step(self, *args)`, computed once however many methods ask. Callers must not alter the result."""
        key = (step, args)
        if key not in self._results:
            self._results[key] = step(self, *args)
        return cast(T, self._results[key])

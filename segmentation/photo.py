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
    """An upright photo, with the size that it had. It is at most `BASE_SIDE` pixels long, unless made by `at`."""

    pixels: Pixels
    full_shape: Shape
    _results: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    decode: Callable[[int | None], Pixels] | None = field(default=None, repr=False, kw_only=True)
    """Decodes the original again, no longer than the given side."""

    @classmethod
    def from_pixels(
        cls, pixels: Pixels, full_shape: Shape | None = None, decode: Callable[[int | None], Pixels] | None = None
    ) -> Self:
        """Reduce RGB pixels to the base size. Give `full_shape` if the decoder has already reduced them."""
        full_shape = full_shape or (pixels.shape[0], pixels.shape[1])
        if max(full_shape) > BASE_SIDE:
            pixels = resize_pixels(pixels, fit_within(full_shape, BASE_SIDE))
        return cls(_frozen(pixels), full_shape, decode=decode)

    def at(self, side: int | None) -> Photo:
        """Return the photo no longer than `side`, or at its full size for None. It is never enlarged."""
        side = min(side or max(self.full_shape), max(self.full_shape))
        present = max(self.pixels.shape[:2])
        return self if side == present or (side > present and not self.decode) else self.shared(_at, side)

    def shared[T](self, step: Callable[..., T], *args: Hashable) -> T:
        """Return `step(self, *args)`, computed once however many methods ask. Callers must not alter the result."""
        key = (step, args)
        if key not in self._results:
            self._results[key] = step(self, *args)
        return cast(T, self._results[key])


def _at(photo: Photo, side: int) -> Photo:
    pixels = photo.decode(side) if photo.decode else resize_pixels(photo.pixels, fit_within(photo.full_shape, side))
    return Photo(_frozen(pixels), photo.full_shape)


def _frozen(pixels: Pixels) -> Pixels:
    frozen = np.array(pixels, order="C")
    frozen.flags.writeable = False  # Methods share it.
    return frozen

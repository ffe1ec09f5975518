"""Decode photos: upright, 8-bit RGB, whatever they were saved as."""

from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from segmentation.arrays import Pixels, Shape, fit_within, resize_pixels
from segmentation.errors import InputError
from segmentation.io.decoding import PictureFile as PictureFile
from segmentation.io.decoding import (
    channels_last,
    exif_orientation,
    open_picture,
    pending_turn,
    to_array,
    turn_upright,
    turned_shape,
)
from segmentation.photo import BASE_SIDE, Photo

type PhotoSource = PictureFile | Image.Image | NDArray[Any]


@dataclass(frozen=True)
class Picture:
    """Upright pixels, perhaps reduced, and what the file said about itself."""

    pixels: Pixels
    full_shape: Shape
    orientation: int = 1
    format: str | None = None

    def is_grey(self) -> bool:
        return bool((self.pixels == self.pixels[..., :1]).all())

    def looks_drawn(self, *, hinted: bool = False) -> bool:
        """Tell a mask from a photo: a mask is black, white, one flat grey or pure colours nearly everywhere.

        Where its name has `hinted` at a mask, any few flat colours will do.
        """
        step = max(1, max(self.pixels.shape[:2]) // 96)
        red, green, blue = self.pixels[::step, ::step].reshape(-1, 3).T
        low, high = np.minimum(np.minimum(red, green), blue), np.maximum(np.maximum(red, green), blue)
        if self.format in ("JPEG", "HEIF") and (high.max() <= 24 or low.min() >= 231):
            return False  # A blank frame from a camera is likelier than a blank mask in a camera's format.
        drawn = (high <= 12) | (low >= 243) | ((low <= 4) & (high >= 100))
        if (high <= 12).any() and (low == high).all():
            drawn |= high == high.max()
        if hinted and drawn.mean() < 0.9:
            _, counts = np.unique(red.astype(int) << 16 | green.astype(int) << 8 | blue, return_counts=True)
            return bool(np.sort(counts)[-6:].sum() >= 0.9 * red.size)
        return bool(drawn.mean() >= 0.9)


def read_picture(source: PhotoSource, longest: int | None = None) -> Picture:
    """Decode a picture at its full size, or no longer than `longest`."""
    if isinstance(source, np.ndarray):
        values = channels_last(source)
        shape, orientation, turn, kind = (values.shape[0], values.shape[1]), 1, 1, None
    else:
        with open_picture(source) as image:
            orientation, turn, kind = exif_orientation(image), pending_turn(image), image.format
            shape = image.height, image.width
            if longest and kind == "JPEG" and image is not source:  # Draft mode would shrink a caller's own image.
                image.draft(None, fit_within(shape, longest)[::-1])
            values = to_array(image)
    pixels = _to_rgb(values)
    if longest and max(shape) > longest:
        pixels = resize_pixels(pixels, fit_within(shape, longest))
    return Picture(turn_upright(pixels, turn), turned_shape(shape, turn), orientation, kind)


def read_photo(source: PhotoSource) -> Photo:
    """Decode a photo, upright, at the base size."""
    picture = read_picture(source, BASE_SIDE)
    return Photo.from_pixels(picture.pixels, picture.full_shape)


def read_pixels(source: PictureFile, longest: int | None = None) -> Pixels:
    """Decode a photo, upright, at its full size or no longer than `longest`."""
    return read_picture(source, longest).pixels


def encode_jpeg(pixels: Pixels, quality: int = 85) -> bytes:
    """Return a JPEG that holds pixels and nothing else: no EXIF, so no place, date or camera."""
    buffer = BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def _to_rgb(values: NDArray[Any]) -> Pixels:
    levels = _to_bytes(values)
    if levels.ndim == 3 and levels.shape[2] == 3:
        return np.ascontiguousarray(levels)
    image = Image.fromarray(levels)
    if not image.has_transparency_data or not levels[..., -1].any():  # Some programs leave an unused alpha at zero.
        return np.asarray(image.convert("RGB"))
    page = Image.new("RGB", image.size, "white")  # Black would pass for lesion.
    page.paste(image.convert("RGB"), mask=image.getchannel("A"))
    return np.asarray(page)


def _to_bytes(values: NDArray[Any]) -> NDArray[np.uint8]:
    if values.dtype == np.uint8:
        return values
    low, high = float(values.min()), float(values.max())
    if low < 0 or high > 65535:
        raise InputError(f"The picture's values run from {low:g} to {high:g}; give 0 to 1, 0 to 255 or 16 bits.")
    # Cameras put 10 or 12 bits into 16, which would otherwise come out nearly black.
    white = (
        1 if values.dtype.kind in "bf" and high <= 1 else next(top for top in (255, 1023, 4095, 65535) if high <= top)
    )
    return np.asarray(values * np.float32(255 / white) + np.float32(0.5), np.uint8)

"""Decode photos."""

from os import PathLike
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from segmentation.arrays import Pixels, fit_within
from segmentation.photo import BASE_SIDE, Photo

PictureFile = str | PathLike[str] | IO[bytes]
PhotoSource = PictureFile | Image.Image | NDArray[Any]


def read_photo(source: PhotoSource) -> Photo:
    """Decode a photo, upright, at the base size."""
    if isinstance(source, np.ndarray):
        return Photo.from_pixels(source)
    image = source if isinstance(source, Image.Image) else Image.open(source)
    shape = image.height, image.width
    image.draft("RGB", fit_within(shape, BASE_SIDE)[::-1])
    return Photo.from_pixels(np.asarray(image.convert("RGB")), shape)


def read_pixels(source: PictureFile, longest: int | None = None) -> Pixels:
    """Decode a photo, upright, at its full size or no longer than `longest`."""
    image = ImageOps.exif_transpose(Image.open(source)).convert("RGB")
    if longest:
        image.thumbnail((longest, longest))
    return np.asarray(image)

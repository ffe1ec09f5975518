"""Copies of photos, as they turn up in real collections."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageEnhance

type Change = Callable[[Image.Image, np.random.Generator], Image.Image]


def _resized(photo: Image.Image, random: np.random.Generator) -> Image.Image:
    width, height = (random.uniform(0.5, 1.5) * np.array(photo.size)).astype(int).tolist()
    return photo.resize((width, height if random.random() < 0.5 else width))


def _cropped(photo: Image.Image, random: np.random.Generator) -> Image.Image:
    left, top, right, bottom = (random.uniform(0, 0.1, 4) * (photo.size * 2)).astype(int).tolist()
    return photo.crop((left, top, photo.width - right, photo.height - bottom))


CHANGES: dict[str, Change] = {
    "saved again": lambda photo, random: photo,
    "resized": _resized,
    "mirrored": lambda photo, random: photo.transpose(Image.Transpose(int(random.integers(2)))),
    "turned": lambda photo, random: photo.rotate(90 * int(random.integers(1, 4)), expand=True),
    "tilted": lambda photo, random: _cropped(photo.rotate(random.uniform(-5, 5), Image.Resampling.BILINEAR), random),
    "cropped": _cropped,
    "brightened": lambda photo, random: ImageEnhance.Brightness(photo).enhance(random.uniform(1.05, 1.3)),
}


def planted_copy(photo: Image.Image, change: str, random: np.random.Generator) -> bytes:
    """Change a photo, and save it as a JPEG of a quality from 60 to 90."""
    CHANGES[change](photo, random).save(file := io.BytesIO(), "JPEG", quality=int(random.integers(60, 91)))
    return file.getvalue()

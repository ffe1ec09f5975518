"""Decode photos: upright, 8-bit RGB, whatever they were saved as."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from io import BytesIO
from typing import IO, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from segmentation.arrays import Pixels, Shape, fit_within, resize_pixels
from segmentation.errors import InputError
from segmentation.io.decoding import (
    HEAD,
    channels_last,
    decode_picture,
    exif_orientation,
    is_dicom,
    open_file,
    open_picture,
    pending_turn,
    picture_format,
    turn_upright,
    turned_shape,
    wide_tiff,
)
from segmentation.io.decoding import PictureFile as PictureFile
from segmentation.photo import BASE_SIDE, Photo

type PhotoSource = PictureFile | Image.Image | NDArray[Any]
type Resize = Callable[[Pixels, Shape], Pixels]

WHITES = (255, 1023, 4095, 16383, 65535)
"""Cameras put 10, 12 or 14 bits into 16, which would otherwise come out nearly black."""


@dataclass(frozen=True)
class Picture:
    """Upright pixels, perhaps reduced, and what the file said about itself."""

    pixels: Pixels
    full_shape: Shape
    orientation: int = 1
    format: str | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    mm_per_pixel: float | None = None


def read_picture(source: PhotoSource, longest: int | None = None, resize: Resize = resize_pixels) -> Picture:
    """Decode a picture to sRGB, at its full size or no longer than `longest`."""
    if isinstance(source, np.ndarray):
        return _from_array(source, longest, resize)
    if isinstance(source, Image.Image):
        return _from_image(source, None, longest, resize)
    with open_file(source) as file:
        if is_dicom(head := file.read(HEAD)):
            from segmentation.formats.dicom import read_dicom

            # As bytes, because pydicom asks other files for a name.
            values, attributes, spacing = read_dicom(BytesIO(head + file.read()))
            return _from_array(values, longest, resize, format="DICOM", attributes=attributes, mm_per_pixel=spacing)
        if picture_format(head) == "TIFF" and (wide := wide_tiff(file)) is not None:
            return _from_array(wide, longest, resize, format="TIFF")
        return _from_image(file, file, longest, resize)


def _from_array(values: NDArray[Any], longest: int | None, resize: Resize, **facts: Any) -> Picture:
    pixels = _to_rgb(channels_last(values))
    shape = pixels.shape[0], pixels.shape[1]
    return Picture(_reduced(pixels, shape, longest, resize), shape, **facts)


def _from_image(
    source: Image.Image | IO[bytes], file: IO[bytes] | None, longest: int | None, resize: Resize
) -> Picture:
    with open_picture(source) as image:
        orientation, turn, shape = exif_orientation(image), pending_turn(image), (image.height, image.width)
        kind = "JPEG" if image.format == "MPO" else image.format
        if longest and kind == "JPEG" and file:  # Draft mode would shrink a caller's own image.
            image.draft(None, fit_within(shape, longest)[::-1])
        profile = image.info.get("icc_profile")
        to_srgb = _to_srgb(profile, "CMYK" if image.mode == "CMYK" else "RGB") if profile else None
        if to_srgb and image.mode == "CMYK":
            values, to_srgb = np.asarray(to_srgb.apply(image)), None
        else:
            values = decode_picture(image, file)
    pixels = _reduced(_to_rgb(values), shape, longest, resize)
    if to_srgb:
        pixels = np.asarray(to_srgb.apply(Image.fromarray(pixels)))
    return Picture(turn_upright(pixels, turn), turned_shape(shape, turn), orientation, kind)


def _reduced(pixels: Pixels, shape: Shape, longest: int | None, resize: Resize) -> Pixels:
    return resize(pixels, fit_within(shape, longest)) if longest and max(shape) > longest else pixels


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Like browsers, ignore a profile that is damaged or made for other channels."""
    try:
        own = ImageCms.ImageCmsProfile(BytesIO(profile))
        description = ImageCms.getProfileDescription(own)
        if description.startswith("sRGB") and "linear" not in description.lower():
            return None
        # Without its cache of the last pixel, one transform can serve several threads.
        return ImageCms.buildTransform(own, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    except OSError, ImageCms.PyCMSError:
        return None


def read_photo(source: PhotoSource) -> Photo:
    """Decode a photo, upright, at the base size."""
    picture = read_picture(source, BASE_SIDE)
    return Photo.from_pixels(picture.pixels, picture.full_shape, partial(read_pixels, source))


def read_thumbnail(source: PhotoSource) -> Picture:
    """Decode a photo at the base size, for showing it and for its measured attributes. No method gets this one."""
    return read_picture(source, BASE_SIDE, _resize_quickly)


def _resize_quickly(pixels: Pixels, shape: Shape) -> Pixels:
    """By less than half, interpolating skips no pixel, and is six times as fast as averaging."""
    if pixels.shape[0] >= 2 * shape[0]:
        return resize_pixels(pixels, shape)
    return np.asarray(cv2.resize(pixels, shape[::-1]), np.uint8)


def read_pixels(source: PhotoSource, longest: int | None = None) -> Pixels:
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
    if values.ndim == 3 and values.shape[2] in (2, 4):  # Alpha has the container's full depth, whatever colour has.
        return np.dstack([_to_bytes(values[..., :-1].squeeze()), _to_bytes(values[..., -1])])
    low, high = float(values.min()), float(values.max())
    if low < 0 or high > WHITES[-1]:
        raise InputError(f"The picture's values run from {low:g} to {high:g}; give 0 to 1, 0 to 255 or 16 bits.")
    white = 1 if values.dtype.kind in "bf" and high <= 1 else next(top for top in WHITES if high <= top)
    return np.asarray(values * np.float32(255 / white) + np.float32(0.5), np.uint8)

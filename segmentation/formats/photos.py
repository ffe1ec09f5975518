"""A photo's file as another tool can use it. It is re-encoded only where that tool could not, and then losslessly."""

from enum import Enum, auto
from io import BytesIO

import numpy as np

from segmentation.io.decoding import PNG_DEPTH_AT, exif_orientation, open_picture
from segmentation.io.metadata import plain_png, strip_metadata
from segmentation.io.pictures import read_pixels

SUFFIXES = {
    "JPEG": ".jpg",
    "PNG": ".png",
    "BMP": ".bmp",
    "TIFF": ".tif",
    "WEBP": ".webp",
    "GIF": ".gif",
    "HEIF": ".heic",
}


class Takes(Enum):
    """Which photos a tool takes."""

    ANY = auto()
    JPEG_OR_PNG = auto()
    """It applies a JPEG's EXIF rotation, as browsers and OpenCV do."""
    UPRIGHT = auto()
    """JPEG or PNG, with no rotation: some of its readers would ignore one."""
    PNG = auto()


def photo_for(content: bytes, takes: Takes) -> tuple[bytes, str]:
    """Return the photo without metadata, and the suffix of its format."""
    stripped = strip_metadata(content)
    with open_picture(BytesIO(stripped)) as image:
        kind, profile, upright = str(image.format), image.info.get("icc_profile"), exif_orientation(image) == 1
        plain = image.mode == "RGB" and "transparency" not in image.info
    deep = kind == "PNG" and stripped[PNG_DEPTH_AT] > 8  # Others would show 12 bits in 16 as nearly black.
    fits = {
        "PNG": upright and not deep,
        "JPEG": takes is Takes.JPEG_OR_PNG or (takes is Takes.UPRIGHT and upright),
    }
    if takes is Takes.ANY or (plain and fits.get(kind)):
        return stripped, SUFFIXES[kind]
    return plain_png(read_pixels(BytesIO(stripped)), profile), ".png"


def same_photo(first: bytes, second: bytes) -> bool:
    """Tell whether two files hold the same upright pixels, as a photo and any export of it do."""
    first, second = strip_metadata(first), strip_metadata(second)
    return first == second or np.array_equal(read_pixels(BytesIO(first)), read_pixels(BytesIO(second)))

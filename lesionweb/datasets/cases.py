"""Make cases from photos, and read them back."""

import hashlib
from io import BytesIO
from pathlib import PurePosixPath

from lesionweb.datasets.files import read_stored, store
from lesionweb.datasets.models import Case, Dataset
from segmentation.arrays import Pixels
from segmentation.io import pictures
from segmentation.photo import BASE_SIDE, Photo


def new_case(*, dataset: Dataset, name: str, content: bytes, filename: str, attributes: dict[str, str]) -> Case:
    """Store a photo and its thumbnail, and return the case, unsaved. Raise InputError if it is no picture."""
    picture = pictures.read_picture(BytesIO(content), BASE_SIDE)
    photo, thumbnail = store_photo(content, filename, picture)
    return Case(
        dataset=dataset,
        name=name,
        photo=photo,
        thumbnail=thumbnail,
        height=picture.full_shape[0],
        width=picture.full_shape[1],
        sha256=hashlib.sha256(content).hexdigest(),
        attributes=attributes,
    )


def store_photo(content: bytes, filename: str, picture: pictures.Picture) -> tuple[str, str]:
    """Store a photo as it came, and its thumbnail without EXIF. Return their names."""
    thumbnail = pictures.encode_jpeg(Photo.from_pixels(picture.pixels, picture.full_shape).pixels, quality=82)
    return store(content, "photos", PurePosixPath(filename).suffix.lower()[:6]), store(thumbnail, "thumbnails", ".jpg")


def case_photo(case: Case) -> Photo:
    """Decode a case's photo as methods see it."""
    return pictures.read_photo(BytesIO(case.read_photo()))


def case_pixels(case: Case, longest: int | None = None) -> Pixels:
    """Decode a case's photo, upright, at its full size or no longer than `longest`."""
    return pictures.read_pixels(BytesIO(case.read_photo()), longest)


def thumbnail_pixels(case: Case, longest: int | None = None) -> Pixels:
    """Decode a case's thumbnail, which is far quicker than a large photo."""
    return pictures.read_pixels(BytesIO(read_stored(case.thumbnail)), longest)

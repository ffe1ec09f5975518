"""Make cases from photos, and read them back."""

import hashlib
from io import BytesIO
from pathlib import PurePosixPath

from lesionweb.datasets.cases.privacy import pseudonymised
from lesionweb.datasets.models import Case, Dataset
from lesionweb.storage.files import read_stored, store
from segmentation.arrays import Pixels
from segmentation.io import pictures
from segmentation.lesions.appearance import measure_appearance
from segmentation.photo import Photo


def new_case(*, dataset: Dataset, name: str, content: bytes, filename: str, attributes: dict[str, str]) -> Case:
    """Store a photo and its thumbnail, and return the case, unsaved. Raise InputError if it is no picture."""
    picture = pictures.read_thumbnail(BytesIO(content))
    return case_of_picture(dataset, name, content, filename, picture, attributes)


def case_of_picture(
    dataset: Dataset, name: str, content: bytes, filename: str, picture: pictures.Picture, attributes: dict[str, str]
) -> Case:
    """The same for a photo that has been decoded, at the base size."""
    return Case(
        dataset=dataset,
        name=name,
        photo=store(content, "photos", PurePosixPath(filename).suffix.lower()[:6]),
        thumbnail=store_thumbnail(picture),
        height=picture.full_shape[0],
        width=picture.full_shape[1],
        sha256=hashlib.sha256(content).hexdigest(),
        attributes=measure_appearance(picture.pixels) | pseudonymised(dataset, picture.attributes) | attributes,
        mm_per_pixel=picture.mm_per_pixel,
    )


def store_thumbnail(picture: pictures.Picture) -> str:
    """It has no EXIF."""
    return store(pictures.encode_jpeg(picture.pixels, quality=82), "thumbnails", ".jpg")


def case_photo(case: Case) -> Photo:
    """Decode a case's photo as methods see it."""
    return pictures.read_photo(BytesIO(case.read_photo()))


def case_pixels(case: Case, longest: int | None = None) -> Pixels:
    """Decode a case's photo, upright, at its full size or no longer than `longest`."""
    return pictures.read_pixels(BytesIO(case.read_photo()), longest)


def thumbnail_pixels(case: Case, longest: int | None = None) -> Pixels:
    """Decode a case's thumbnail, which is far quicker than a large photo."""
    return pictures.read_pixels(BytesIO(read_stored(case.thumbnail)), longest)

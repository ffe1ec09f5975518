"""Make cases from photos, and read them back."""

import hashlib
from io import BytesIO
from pathlib import PurePosixPath

from PIL import Image

from lesionweb.datasets.files import store
from lesionweb.datasets.models import Case, Dataset
from segmentation.arrays import Pixels
from segmentation.io import pictures
from segmentation.photo import Photo


def new_case(*, dataset: Dataset, name: str, content: bytes, filename: str, attributes: dict[str, str]) -> Case:
    """Store a photo and its thumbnail, and return the case, unsaved. Raise InputError if it is no picture."""
    photo = pictures.read_photo(BytesIO(content))
    return Case(
        dataset=dataset,
        name=name,
        photo=store(content, "photos", PurePosixPath(filename).suffix.lower()[:6]),
        thumbnail=store(encode_jpeg(photo.pixels), "thumbnails", ".jpg"),
        height=photo.full_shape[0],
        width=photo.full_shape[1],
        sha256=hashlib.sha256(content).hexdigest(),
        attributes=attributes,
    )


def encode_jpeg(pixels: Pixels, quality: int = 82) -> bytes:
    """Return a JPEG of the pixels alone, without EXIF."""
    out = BytesIO()
    Image.fromarray(pixels).save(out, "JPEG", quality=quality)
    return out.getvalue()


def case_photo(case: Case) -> Photo:
    """Decode a case's photo as methods see it."""
    with case.photo.storage.open(case.photo.name) as file:
        return pictures.read_photo(file)


def case_pixels(case: Case, longest: int | None = None) -> Pixels:
    """Decode a case's photo, upright, at its full size or no longer than `longest`."""
    with case.photo.storage.open(case.photo.name) as file:
        return pictures.read_pixels(file, longest)

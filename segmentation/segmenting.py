"""Run a method on a photo. Every interface comes through here."""

from dataclasses import dataclass

from segmentation.arrays import Mask, resize_mask
from segmentation.io.pictures import PhotoSource, read_photo
from segmentation.methods import DEFAULT_METHOD, get_method
from segmentation.methods.base import Method, Params, Stage
from segmentation.photo import Photo


@dataclass(frozen=True)
class Outcome:
    """A method's answer at the photo's full size."""

    mask: Mask
    confidence: float | None
    stages: tuple[Stage, ...]


def apply_method(photo: Photo, method: Method, params: Params) -> Outcome:
    """Run `method` and scale its answer to the size that the photo had."""
    answer = method.function(photo, params)
    return Outcome(resize_mask(answer.lesion, photo.full_shape), answer.confidence, answer.stages)


def segment(image: PhotoSource, method: str = DEFAULT_METHOD, **params: object) -> Mask:
    """Outline the lesion in a file, a Pillow image or an array, and return a boolean mask of its upright size."""
    chosen = get_method(method)
    return apply_method(read_photo(image), chosen, chosen.params(params)).mask

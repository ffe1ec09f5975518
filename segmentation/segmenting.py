"""Run a method on a photo. Every interface comes through here."""

import math
from dataclasses import dataclass

from segmentation.arrays import Mask, resize_mask
from segmentation.errors import InputError
from segmentation.io.pictures import PhotoSource, read_photo
from segmentation.methods import DEFAULT_METHOD, get_method
from segmentation.methods.base import Method, Params, Segmentation, Stage
from segmentation.outlines import Outline, trace
from segmentation.photo import Photo


@dataclass(frozen=True)
class OtherLesion:
    """A lesion that a method found beside the one that it outlined. `apply_method` gives its mask by `number`."""

    number: int
    area: int
    confidence: float | None
    outline: Outline


@dataclass(frozen=True)
class Outcome:
    """A method's answer at the photo's full size."""

    mask: Mask
    confidence: float | None
    stages: tuple[Stage, ...]
    others: tuple[OtherLesion, ...] = ()
    reason: str = ""
    """Why the mask is empty, if the method says."""


def apply_method(photo: Photo, method: Method, params: Params, *, lesion: int = 1) -> Outcome:
    """Run `method` and scale its answer to the size that the photo had. Lesion 1 is the method's own choice."""
    answer = method.function(photo, params)
    found = dict(enumerate([answer, *answer.others], 1))
    if lesion not in found:
        raise InputError(f"There is no lesion {lesion}. The highest number in this photo is {len(found)}.")
    chosen = found.pop(lesion)
    others = tuple(_describe(number, other, photo) for number, other in found.items())
    return Outcome(
        resize_mask(chosen.lesion, photo.full_shape), chosen.confidence, answer.stages, others, answer.reason
    )


def _describe(number: int, other: Segmentation, photo: Photo) -> OtherLesion:
    mask = resize_mask(other.lesion, (photo.pixels.shape[0], photo.pixels.shape[1]))
    return OtherLesion(number, round(mask.mean() * math.prod(photo.full_shape)), other.confidence, trace(mask))


def segment(image: PhotoSource, method: str = DEFAULT_METHOD, **params: object) -> Mask:
    """Outline the lesion in a file, a Pillow image or an array, and return a boolean mask of its upright size."""
    chosen = get_method(method)
    return apply_method(read_photo(image), chosen, chosen.params(params)).mask

"""Run a method on a photo. Every interface comes through here."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import cv2

from segmentation.arrays import Mask, Pixels, Plane, resize_mask
from segmentation.errors import InputError
from segmentation.io.pictures import PhotoSource, read_photo
from segmentation.methods import DEFAULT_METHOD, get_method, method_keys
from segmentation.methods.base import Method, Params, Segmentation, Stage
from segmentation.models.graph import OTHER_SUFFIXES
from segmentation.outlines import Outline, trace
from segmentation.photo import Photo
from segmentation.settings import SUFFIX as SETTINGS_SUFFIX
from segmentation.settings import read_settings

type MethodSource = str | os.PathLike[str] | Method | Callable[[Pixels], Any]
"""A method's key, an ONNX or settings file, a method, or a function from RGB pixels to a mask or probabilities."""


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

    mask: Mask = field(repr=False)
    confidence: float | None
    stages: tuple[Stage, ...] = field(repr=False)
    others: tuple[OtherLesion, ...] = ()
    reason: str = ""
    """Why the mask is empty, if the method says."""
    small_probability: Plane | None = field(default=None, repr=False)

    @cached_property
    def probability(self) -> Plane | None:
        """Each pixel's probability of being lesion, if the method has one."""
        if self.small_probability is None:
            return None
        return cast(Plane, cv2.resize(self.small_probability.astype("float32"), self.mask.shape[::-1]).clip(0, 1))


def is_method(source: object) -> bool:
    """Tell what is meant as a method from a folder, an archive, an annotation file or a mapping of masks."""
    if isinstance(source, str | os.PathLike):
        if Path(source).suffix.lower() == SETTINGS_SUFFIX:
            with suppress(InputError):
                return bool(read_settings(source))
        return source in method_keys() or Path(source).suffix.lower() in {".onnx", *OTHER_SUFFIXES}
    return isinstance(source, Method) or callable(source)


def as_method(source: MethodSource) -> Method:
    """Return the method that a caller means. It opens paths, so text from a request must go to `get_method`."""
    if isinstance(source, Method):
        return source
    if callable(source):
        from segmentation.models.functions import function_method

        return function_method(source)
    if isinstance(source, str) and (source in method_keys() or not Path(source).suffix):
        return get_method(source)
    if Path(source).suffix.lower() == SETTINGS_SUFFIX:
        return read_settings(source).as_method()
    from segmentation.models.onnx_files import load_model

    return load_model(source)


def apply_method(photo: Photo, method: Method, params: Params, *, lesion: int = 1) -> Outcome:
    """Run `method` and scale its answer to the size that the photo had. Lesion 1 is the method's own choice."""
    answer = method.function(photo.at(method.side), params)
    found = dict(enumerate([answer, *answer.others], 1))
    if lesion not in found:
        raise InputError(f"There is no lesion {lesion}. The highest number in this photo is {len(found)}.")
    chosen = found.pop(lesion)
    others = tuple(_describe(number, other, photo) for number, other in found.items())
    mask = resize_mask(chosen.lesion, photo.full_shape)
    return Outcome(mask, chosen.confidence, answer.stages, others, answer.reason, answer.probability)


def _describe(number: int, other: Segmentation, photo: Photo) -> OtherLesion:
    mask = resize_mask(other.lesion, (photo.pixels.shape[0], photo.pixels.shape[1]))
    return OtherLesion(number, round(mask.mean() * math.prod(photo.full_shape)), other.confidence, trace(mask))


def segment(image: PhotoSource, method: MethodSource = DEFAULT_METHOD, **params: object) -> Mask:
    """Outline the lesion in a photo.

    Parameters
    ----------
    image : path, file, Pillow image or array
        The photo. An array is RGB or grey, from 0 to 1, 0 to 255 or in 16 bits.
    method : str, path, Method or function, optional
        A method's key, an ONNX file, a JSON file of saved settings, or what `load_model` returned. A function is given
        the upright photo at its full size, as rows × columns × RGB bytes, and returns a mask or probabilities at
        any size.
    **params
        Changes to the method's parameters. ``lesionweb segment --method KEY --list-params`` describes them.

    Returns
    -------
    ndarray of bool
        True on the lesion, at the upright photo's size. It is empty if no lesion was found.

    Raises
    ------
    InputError
        If the photo, the method or a parameter cannot be used. The message names the cause.

    See Also
    --------
    predict : The same, with the probability map and the confidence.

    Examples
    --------
    >>> mask = segmentation.segment("photo.jpg")
    >>> mask.shape, mask.dtype.name
    ((384, 512), 'bool')
    >>> by_clusters = segmentation.segment("photo.jpg", "kmeans", remove_hair=False)
    >>> by_your_model = segmentation.segment("photo.jpg", "unet.onnx", input="imagenet")
    >>> by_your_code = segmentation.segment("photo.jpg", lambda rgb: rgb[..., 2] < 110)
    >>> [segmentation.score(mask, each)["dice"] > 0.8 for each in (by_clusters, by_your_model, by_your_code)]
    [True, True, True]
    """
    chosen = as_method(method)
    return apply_method(read_photo(image), chosen, chosen.params(params)).mask


def predict(image: PhotoSource, method: MethodSource = DEFAULT_METHOD, *, lesion: int = 1, **params: object) -> Outcome:
    """Outline the lesion in a photo, and return all that the method knows about it.

    Parameters
    ----------
    image, method, **params
        As for `segment`.
    lesion : int, optional
        Which lesion to outline: 1, or the ``number`` of one of the ``others`` that an earlier call found.

    Returns
    -------
    Outcome
        - ``mask``: what `segment` returns.
        - ``probability``: floats from 0 to 1 of the same shape, before any threshold or clean-up. The classical
          methods have none, and give None.
        - ``confidence``: the Jaccard that the method expects of itself, or None if it cannot tell.
        - ``others``: further lesions in the photo, each with a ``number``, an ``area`` and an ``outline``.
        - ``reason``: why the mask is empty, if the method says.
        - ``stages``: the method's steps, each with a ``name`` and ``values``.

    Examples
    --------
    >>> found = segmentation.predict("photo.jpg")
    >>> found.probability.shape, 0.5 < found.confidence <= 1
    ((384, 512), True)
    >>> doubtful = (found.probability > 0.1) & (found.probability < 0.9)
    >>> bool(doubtful.sum() < found.mask.sum())
    True
    """
    chosen = as_method(method)
    return apply_method(read_photo(image), chosen, chosen.params(params), lesion=lesion)

"""A plain function as a method."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from segmentation.arrays import Pixels, as_array
from segmentation.methods.base import Method, Segmentation, checked_lesion
from segmentation.models.thresholds import ThresholdParams, cut
from segmentation.photo import Photo


def function_method(function: Callable[[Pixels], Any]) -> Method:
    """Wrap a function from a full-size RGB picture to a mask or probabilities, as an array or a tensor."""
    label = getattr(function, "__name__", type(function).__name__)
    return Method(label, "A Python function.", partial(_call, function), ThresholdParams(), side=None)


def _call(function: Callable[[Pixels], Any], photo: Photo, params: ThresholdParams) -> Segmentation:
    answer = function(photo.pixels.copy())  # Its own, to alter or to hand to torch.from_numpy.
    if isinstance(answer, Segmentation):
        return answer
    lesion = checked_lesion(np.squeeze(as_array(answer)))
    return Segmentation(lesion) if lesion.dtype == bool else cut(lesion.astype(np.float32), params.threshold)

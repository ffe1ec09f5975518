"""Score a prediction against a reference. Every interface comes through here."""

import math

import numpy as np

from segmentation.arrays import Mask, resize_mask
from segmentation.io.masks import read_mask
from segmentation.io.pictures import PhotoSource
from segmentation.metrics.bits import Bits, boundary, pack
from segmentation.metrics.boundary import boundary_metrics
from segmentation.metrics.overlap import count_pixels, overlap_metrics
from segmentation.metrics.table import FIXED_SIDE, METRICS, NSD_TOLERANCE


def score(
    truth: PhotoSource, prediction: PhotoSource | None, *, tolerance: float | None = None
) -> dict[str, float | None]:
    """Return every metric for two masks, each a file, a Pillow image or an array.

    A prediction of another size is scaled to the reference, and None counts as an empty one. Distances are in pixels,
    as is NSD's `tolerance` (1% of the diagonal by default). A ratio with no denominator is None.
    """
    predicted = None if prediction is None else read_mask(prediction, predicted=True)
    values = measure(read_mask(truth), predicted, tolerance=tolerance)
    return {key: values[key] for key in METRICS}


def measure(truth: Mask, prediction: Mask | None, *, tolerance: float | None = None) -> dict[str, float | None]:
    """Return every metric, and all that a report needs so that it never opens the masks again.

    That is `tp`, `fp`, `fn` and `tn`; the same at 256 × 256 (`tp_fixed` and so on); the reference's `diagonal`; and
    whether the prediction was `rescaled` (0 or 1).
    """
    if prediction is None:
        prediction = np.zeros(truth.shape, bool)
    fixed = count_pixels(_at_fixed_size(truth), _at_fixed_size(prediction), FIXED_SIDE**2)
    rescaled = prediction.shape != truth.shape
    if rescaled:
        prediction = resize_mask(prediction, (truth.shape[0], truth.shape[1]))
    packed = pack(truth), pack(prediction)
    counts = count_pixels(*packed, truth.size)
    diagonal = math.hypot(*truth.shape)
    if tolerance is None:
        tolerance = NSD_TOLERANCE * diagonal
    return {
        **{key: None if math.isnan(value) else float(value) for key, value in overlap_metrics(counts).items()},
        **boundary_metrics(*map(boundary, packed), diagonal=diagonal, tolerance=tolerance),
        **counts._asdict(),
        **{f"{name}_fixed": count for name, count in fixed._asdict().items()},
        "diagonal": diagonal,
        "rescaled": int(rescaled),
    }


def _at_fixed_size(mask: Mask) -> Bits:
    """Scale by nearest neighbour, as the papers that score at a fixed size do."""
    rows, columns = ((2 * np.arange(FIXED_SIDE) + 1) * side // (2 * FIXED_SIDE) for side in mask.shape)
    return pack(mask.take(rows, axis=0).take(columns, axis=1))

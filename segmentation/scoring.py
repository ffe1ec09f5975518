"""Score a prediction against a reference. Every interface comes through here."""

import math

import numpy as np

from segmentation.arrays import Mask, resize_mask
from segmentation.io.masks import read_mask
from segmentation.io.pictures import PhotoSource
from segmentation.metrics.bits import Bits, boundary, pack
from segmentation.metrics.boundary import Spacing, boundary_metrics, checked_spacing
from segmentation.metrics.overlap import count_pixels, overlap_metrics
from segmentation.metrics.table import FIXED_SIDE, METRICS, NSD_TOLERANCE


def score(
    truth: PhotoSource, prediction: PhotoSource | None, *, spacing: float | Spacing = 1, tolerance: float | None = None
) -> dict[str, float | None]:
    """Score one prediction against its reference, by every metric.

    Parameters
    ----------
    truth : path, file, Pillow image or array
        The reference mask.
    prediction : path, file, Pillow image, array or None
        A mask, or probabilities, which are cut at one half. One of another size is scaled to the reference. None
        counts as an empty mask.
    spacing : float or (float, float), optional
        The side of one of the reference's pixels, such as 0.02 for 0.02 mm; or the distances between its rows and
        between its columns. By default, distances are in pixels.
    tolerance : float, optional
        How far apart the boundaries may lie for ``nsd``, in the unit of `spacing`. By default, 1% of the diagonal.

    Returns
    -------
    dict
        By the metrics' keys, such as ``jaccard`` and ``dice``. ``hausdorff``, ``hd95`` and ``assd`` are in the unit of
        `spacing`. A ratio with no denominator is None.

    Examples
    --------
    A square, and the same square 10 pixels to the right:

    >>> truth = np.zeros((100, 100), bool)
    >>> truth[20:60, 20:60] = True
    >>> moved = np.roll(truth, 10, axis=1)
    >>> scores = segmentation.score(truth, moved)
    >>> scores["jaccard"], scores["dice"], scores["hausdorff"]
    (0.6, 0.75, 10.0)
    >>> segmentation.score(truth, moved, spacing=0.05)["hausdorff"]
    0.5
    """
    predicted = None if prediction is None else read_mask(prediction, predicted=True)
    values = measure(read_mask(truth), predicted, spacing=checked_spacing(spacing), tolerance=tolerance)
    return {key: values[key] for key in METRICS}


def measure(
    truth: Mask, prediction: Mask | None, *, spacing: Spacing = (1, 1), tolerance: float | None = None
) -> dict[str, float | None]:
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
    diagonal = math.hypot(truth.shape[0] * spacing[0], truth.shape[1] * spacing[1])
    if tolerance is None:
        tolerance = NSD_TOLERANCE * diagonal
    return {
        **{key: None if math.isnan(value) else float(value) for key, value in overlap_metrics(counts).items()},
        **boundary_metrics(*map(boundary, packed), diagonal=diagonal, tolerance=tolerance, spacing=spacing),
        **counts._asdict(),
        **{f"{name}_fixed": count for name, count in fixed._asdict().items()},
        "diagonal": diagonal,
        "rescaled": int(rescaled),
    }


def _at_fixed_size(mask: Mask) -> Bits:
    """Scale by nearest neighbour, as the papers that score at a fixed size do."""
    rows, columns = ((2 * np.arange(FIXED_SIDE) + 1) * side // (2 * FIXED_SIDE) for side in mask.shape)
    return pack(mask.take(rows, axis=0).take(columns, axis=1))

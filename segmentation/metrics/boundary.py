"""The metrics that measure how far two boundaries lie apart."""

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.errors import InputError
from segmentation.metrics.bits import Points

type Spacing = tuple[float, float]
"""The distance between rows, and between columns."""

_PIXELS_PER_QUERY = 15
"""A distance transform covers about this many pixels in the time that a tree takes to place one point."""

_EXACT_TREE: dict[str, bool | int | float | str] = {"algorithm": 4, "leaf_max_size": 16}
"""FLANN's single k-d tree. SciPy's is slower, and importing it takes as long as scoring twenty large masks."""


def checked_spacing(spacing: float | Spacing) -> Spacing:
    """Read a caller's pixel spacing: one number, or one for each axis."""
    try:
        down, across = np.broadcast_to(np.asarray(spacing, float), 2).tolist()
    except TypeError, ValueError:
        down = across = np.nan
    if not (0 < down < np.inf and 0 < across < np.inf):
        raise InputError(f"A spacing is a positive number, or two, for rows and columns; not {spacing!r}.")
    return down, across


def nearest_distances(points: Points, targets: Points, spacing: Spacing = (1, 1)) -> NDArray[np.float64]:
    """Return the exact distance from each of `points` to the nearest of `targets`."""
    if spacing[0] == spacing[1]:
        return _in_pixels(points, targets) * spacing[0]
    from scipy.spatial import KDTree

    return np.asarray(KDTree(targets * spacing).query(points * spacing)[0])


def _in_pixels(points: Points, targets: Points) -> NDArray[np.float64]:
    corner = np.array([min(points[:, axis].min(), targets[:, axis].min()) for axis in (0, 1)])
    shape = [max(points[:, axis].max(), targets[:, axis].max()) - corner[axis] + 1 for axis in (0, 1)]
    if shape[0] * shape[1] > _PIXELS_PER_QUERY * (len(points) + len(targets)):
        tree = cv2.flann.Index(targets.astype(np.float32), _EXACT_TREE)
        nearest, _ = tree.knnSearch(points.astype(np.float32), 1, params={"checks": -1})
        rows, columns = (points - targets[nearest[:, 0].astype(np.intp)]).T
        return np.asarray(np.sqrt(rows**2 + columns**2))
    # A speckled mask has millions of boundary pixels, which would take a tree minutes.
    elsewhere = np.ones(shape, np.uint8)
    elsewhere[tuple((targets - corner).T)] = 0
    distances = cv2.distanceTransform(elsewhere, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[tuple((points - corner).T)]
    # Squared distances are whole numbers, so this undoes OpenCV's single precision.
    return np.asarray(np.sqrt(np.rint(distances.astype(np.float64) ** 2)))


def boundary_metrics(
    truth: Points, prediction: Points, *, diagonal: float, tolerance: float, spacing: Spacing = (1, 1)
) -> dict[str, float]:
    """Return the boundary metrics, in the unit of `spacing`. Against an empty mask, every distance is `diagonal`."""
    if not len(truth) or not len(prediction):
        distance = diagonal if len(truth) or len(prediction) else 0.0
        return {"hausdorff": distance, "hd95": distance, "assd": distance, "nsd": float(distance == 0)}
    directions = nearest_distances(truth, prediction, spacing), nearest_distances(prediction, truth, spacing)
    pooled = np.concatenate(directions)
    return {
        "hausdorff": float(pooled.max()),
        "hd95": float(max(np.percentile(distances, 95) for distances in directions)),
        "assd": float(pooled.mean()),
        "nsd": float(np.mean(pooled <= tolerance)),
    }

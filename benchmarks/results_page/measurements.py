"""What is measured for the page."""

from dataclasses import dataclass

from segmentation.arrays import Mask
from segmentation.statistics.summaries import Values

type Columns = dict[str, Values]
"""Each metric's value for each case."""

type Scores = dict[str, Columns]

BASELINES = ("otsu", "fcm", "chan-vese", "watershed")
METHODS = (
    *("threshold", "kmeans", "ncarg", "nssls", "control"),
    *("threshold-paper", "kmeans-paper", "ncarg-paper"),
    *BASELINES,
)

ABLATIONS: dict[str, dict[str, object]] = {
    "without shearlets": {"scales": 0},
    "without the indeterminacy filter": {"filter": False},
    "without growing": {"grow": False},
    "red channel": {"channel": "red"},
    "blue channel": {"channel": "blue"},
    "dark corners left out": {"mask_frame": True},
}

WITH_TUNED_STEPS = ", with the tuned steps"

BARE_NSSLS = "nssls, bare"
LOCAL_THRESHOLD = "threshold-paper, local"
WITH_TRUTH = " OR ground truth"


@dataclass(frozen=True)
class Measurements:
    validation: Scores
    test: Scores
    ph2: Scores
    ph2_melanoma: Mask
    ten: Scores
    """The images of the second paper's Table 2."""
    ten_splits: dict[str, str]
    originals: Scores
    reduced: Scores
    """The cases of `originals`, as the ISIC folder holds them."""

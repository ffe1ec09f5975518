"""The one table that describes every metric. Columns, labels, sort orders and definitions all come from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal

METRICS_VERSION = "1"
"""Change it whenever the same masks would get other values: stored scores are reused by version."""

JACCARD_CUT_OFF = 0.65
"""ISIC 2018 counts an outline with a lower Jaccard as a failure."""

GROSS_ERROR = 0.30
"""The Hammoude distance above which a case is a gross error, unless the reader chooses another."""

NSD_TOLERANCE = 0.01
"""The default tolerance of NSD, as a share of the image's diagonal."""

FIXED_SIDE = 256
"""Many papers score at this size, so the pixel counts are taken there too."""


@dataclass(frozen=True)
class Metric:
    """What a metric means. P is the prediction and G the reference."""

    key: str
    label: str
    definition: str
    higher_is_better: bool
    unit: Literal["fraction", "pixels"] = "fraction"
    """The unit of one case's value. Summaries give pixels as a percentage of the diagonal."""
    from_counts: bool = True
    """Whether it follows from the four pixel counts alone, and so can be pooled or taken at a fixed size."""

    @property
    def sign(self) -> int:
        """Multiply by this to make higher better."""
        return 1 if self.higher_is_better else -1

    @property
    def summary_label(self) -> str:
        """The label, with the unit that summaries and charts use."""
        return f"{self.label} (% of diagonal)" if self.unit == "pixels" else self.label

    @property
    def summary_unit(self) -> str:
        return "% of diagonal" if self.unit == "pixels" else self.unit

    def format(self, value: float | None) -> str:
        """Round one case's value for people to read."""
        if value is None:
            return "–"
        return f"{value:.1f} px" if self.unit == "pixels" else f"{value:.3f}"


def _distance(key: str, label: str, definition: str) -> Metric:
    return Metric(key, label, definition, higher_is_better=False, unit="pixels", from_counts=False)


_METRICS = (
    Metric("jaccard", "Jaccard", "TP / (TP + FP + FN)", True),
    Metric("dice", "Dice", "2 TP / (2 TP + FP + FN)", True),
    Metric("thresholded_jaccard", "Thresholded Jaccard", f"Jaccard, or 0 where it is below {JACCARD_CUT_OFF}", True),
    Metric("accuracy", "Accuracy", "(TP + TN) / all pixels", True),
    Metric("sensitivity", "Sensitivity (TDR)", "TP / (TP + FN), also called the true detection rate", True),
    Metric("specificity", "Specificity", "TN / (TN + FP)", True),
    Metric("precision", "Precision", "TP / (TP + FP)", True),
    Metric("hammoude", "Hammoude distance", "(FP + FN) / (TP + FP + FN), which is 1 − Jaccard", False),
    Metric("fpr", "FPR", "FP / (TP + FN), as dermoscopy papers define it; it can exceed 1", False),
    Metric("border_error", "Border error", "(FP + FN) / (TP + FN)", False),
    _distance("hausdorff", "Hausdorff", "the greatest distance from either boundary to the other"),
    _distance("hd95", "HD95", "the larger of the two directions' 95th percentiles of boundary distance"),
    _distance("assd", "ASSD", "the mean boundary distance, both directions pooled"),
    Metric(
        "nsd",
        "NSD",
        f"the share of boundary distances within {NSD_TOLERANCE:.0%} of the diagonal, both directions pooled",
        True,
        from_counts=False,
    ),
)

METRICS: Mapping[str, Metric] = MappingProxyType({metric.key: metric for metric in _METRICS})

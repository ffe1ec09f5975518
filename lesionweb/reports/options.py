"""What the reader chose. All of it lives in the URL, so a download is always of what is in view."""

from dataclasses import dataclass, field
from typing import Self

from django.http import QueryDict

from lesionweb.datasets.filters import CaseFilter
from segmentation.errors import InputError
from segmentation.metrics.table import GROSS_ERROR, METRICS

LESION_SIZE = "lesion size"
"""A breakdown that is no attribute. Attributes' names hold no space."""

EACH_CASE = "each case"


@dataclass(frozen=True)
class Options:
    case_filter: CaseFilter = field(default_factory=CaseFilter)
    metric: str = "jaccard"
    methods: tuple[str, ...] = ()
    """Configurations' ids; none means all."""
    cohort: str = ""
    by: str = ""
    """What tables are broken down by."""
    group: str = ""
    """What is resampled as a whole; by default the patient or lesion, where cases share one."""
    include_flattering: bool = False
    """Count cases that a method was fitted on, and references that began as its output, like any other."""
    gross_error: float = GROSS_ERROR
    a: str = ""
    b: str = ""

    @classmethod
    def from_query(cls, query: QueryDict) -> Self:
        return cls(
            case_filter=CaseFilter.from_query(query),
            metric=query.get("metric") or "jaccard",
            methods=tuple(query.getlist("method")),
            cohort=query.get("cohort", ""),
            by=query.get("by", ""),
            group=query.get("group", ""),
            include_flattering=query.get("flattering") == "include",
            gross_error=_number(query.get("gross") or str(GROSS_ERROR)),
            a=query.get("a", ""),
            b=query.get("b", ""),
        )

    def __post_init__(self) -> None:
        if self.metric not in METRICS:
            raise InputError(f"There is no metric {self.metric!r}. Choose from: {', '.join(METRICS)}.")
        if not 0 <= self.gross_error <= 1:
            raise InputError("The limit of a gross error is a Hammoude distance, from 0 to 1.")


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise InputError(f"{text!r} is not a number.") from None

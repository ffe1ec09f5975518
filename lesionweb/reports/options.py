"""What the reader chose. All of it lives in the URL, so a download is always of what is in view."""

from dataclasses import dataclass, field
from typing import Self

from django.http import QueryDict

from lesionweb.datasets.cases.filters import CaseFilter
from segmentation.errors import InputError
from segmentation.metrics.table import GROSS_ERROR
from segmentation.results import study


@dataclass(frozen=True)
class Options(study.Options):
    case_filter: CaseFilter = field(default_factory=CaseFilter)

    @classmethod
    def from_query(cls, query: QueryDict) -> Self:
        if query.get("missing") not in (None, "", "empty"):
            raise InputError("To count a missing prediction as an empty mask, give missing=empty.")
        return cls(
            case_filter=CaseFilter.from_query(query),
            metric=query.get("metric") or "jaccard",
            methods=tuple(query.getlist("method")),
            cohort=query.get("cohort", ""),
            by=query.get("by", ""),
            group=query.get("group", ""),
            include_train_overlap=query.get("flattering") == "include",
            missing_as_empty=query.get("missing") == "empty",
            gross_error=_number(query.get("gross") or str(GROSS_ERROR)),
            a=query.get("a", ""),
            b=query.get("b", ""),
        )


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise InputError(f"{text!r} is not a number.") from None

"""The one selection of cases, as the site reads it from a URL and applies it to rows."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

from django.db import connection
from django.db.models import Model, Q, QuerySet, TextField, Value
from django.db.models.expressions import RawSQL
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Coalesce
from django.http import QueryDict

from lesionweb.datasets.cases.facets import facets_of
from lesionweb.datasets.models import Case, Dataset, Tag
from segmentation.errors import InputError
from segmentation.results.attributes import Condition, attribute_key
from segmentation.results.selection import Selection

__all__ = ["CaseFilter", "attribute_key", "facets_of", "one_of", "tags_in"]


@dataclass(frozen=True)
class CaseFilter(Selection):
    @classmethod
    def from_query(cls, query: QueryDict) -> Self:
        """Read `where=diagnosis=melanoma`, `where=ita<41`, `q=` and `tag=`."""
        conditions = [Condition.parse(text) for text in query.getlist("where") if text]
        return cls(conditions, query.get("q", "").strip(), query.get("tag", "").strip())

    @classmethod
    def of_gallery(cls, query: QueryDict) -> Self:
        """Read also what chooses and orders cases by their scores."""
        if (order := query.get("order") or "worst") not in ("worst", "best"):
            raise InputError(f"The gallery has no order={order}. Choose from: worst, best.")
        pick, show, sort, by = (query.get(name, "") for name in ("pick", "show", "sort", "by"))
        return replace(cls.from_query(query), pick=pick, show=show, sort=sort, sort_by=by, best_first=order == "best")

    def apply[Row: Model](self, rows: QuerySet[Row, Any], via: str = "") -> QuerySet[Row, Any]:
        """Filter cases, a run's cases (by the attributes that they had then), or rows that lead `via` to those."""
        holder = f"{via}__" if via else ""
        case = "" if rows.model is Case else f"{holder}case__"
        for number, key in enumerate(self.by_attribute):
            held = Coalesce(
                Cast(KeyTextTransform(key, f"{holder}attributes"), TextField()), Value(""), output_field=TextField()
            )
            # Values are judged here, as they are for a table of scores: databases differ on numbers and letter case.
            values = list(rows.prefetch_related(None).order_by().values_list(held, flat=True).distinct())
            passing = [value for value, passes in zip(values, self.admits(key, values), strict=True) if passes]
            alias = f"attribute_{number}"
            rows = rows.alias(**{alias: held}).filter(**{f"{alias}__in": one_of(passing, "text")})
        # SQLite's LIKE knows the letter case of ASCII alone.
        if self.search:
            lookup, text = ("icontains", self.search) if self.search.isascii() else ("iregex", re.escape(self.search))
            rows = rows.filter(Q(**{f"{case}name__{lookup}": text}) | Q(**{f"{case}notes__{lookup}": text}))
        if self.tag:
            tags = Tag.objects.filter(text__iregex=f"^{re.escape(self.tag)}$")
            rows = rows.filter(**{f"{case}pk__in": tags.values("case")})
        return rows


def one_of(values: Iterable[int | str], sql_type: str = "bigint") -> RawSQL:
    """Any number of values for an `__in` lookup, as one parameter. SQLite takes only so many."""
    if connection.vendor == "sqlite":
        return RawSQL("SELECT value FROM json_each(%s)", [json.dumps(list(values))])
    return RawSQL(f"SELECT unnest(%s::{sql_type}[])", [list(values)])


def tags_in(dataset: Dataset) -> list[str]:
    """Return every tag that a dataset's cases have."""
    return list(Tag.objects.filter(case__dataset=dataset).order_by("text").values_list("text", flat=True).distinct())

"""Choose cases by attribute, name or tag: one filter for pages, commands and the API."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlencode

from django.db.models import Model, Q, QuerySet, TextField, Value
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Coalesce, Lower
from django.http import QueryDict

from lesionweb.datasets.models import Case, Dataset, Tag
from segmentation.errors import InputError

MOST_CHOICES = 30
"""An attribute with more values than this, such as a patient's number, gets no menu."""

type Facets = dict[str, list[tuple[str, int]]]


def attribute_key(name: str) -> str:
    """Return the form in which an attribute's name is stored: `Lesion ID` is `lesion_id`."""
    key = re.sub(r"[\W_]+", "_", name.casefold()).strip("_")
    return f"_{key}" if re.fullmatch(r"[\d_]*", key) else key  # In a JSON path, a number would be a list's index.


@dataclass(frozen=True)
class CaseFilter:
    """Values of one attribute are alternatives; everything else must hold together. Letter case is ignored."""

    where: tuple[tuple[str, str], ...] = ()
    search: str = ""
    tag: str = ""

    @classmethod
    def from_query(cls, query: QueryDict) -> Self:
        """Read `where=diagnosis=melanoma`, `q=` and `tag=`."""
        conditions, search, tag = query.getlist("where"), query.get("q", ""), query.get("tag", "")
        if any("\0" in text for text in (*conditions, search, tag)):
            raise InputError("A filter cannot hold a null character.")
        if bad := [text for text in conditions if text and "=" not in text]:
            raise InputError(f"The filter {bad[0]!r} is not of the form attribute=value.")
        return cls(tuple(text.partition("=")[::2] for text in conditions if text), search.strip(), tag.strip())

    def __bool__(self) -> bool:
        return bool(self.where or self.search or self.tag)

    def __str__(self) -> str:
        parts = [f"{key} = {' or '.join(values) or 'none'}" for key, values in self._alternatives().items()]
        parts += [f"name or notes contain {self.search}"] * bool(self.search) + [f"tagged {self.tag}"] * bool(self.tag)
        return ", ".join(parts) or "all cases"

    @property
    def conditions(self) -> list[str]:
        return [f"{attribute_key(key)}={value}" for key, value in self.where]

    @property
    def query(self) -> str:
        """The filter as a URL's query, without the question mark."""
        pairs = [*(("where", text) for text in self.conditions), ("q", self.search), ("tag", self.tag)]
        return urlencode([pair for pair in pairs if pair[1]])

    def apply[Row: Model](self, rows: QuerySet[Row, Any], via: str = "") -> QuerySet[Row, Any]:
        """Filter cases, a run's cases (by the attributes that they had then), or rows that lead `via` to those."""
        holder = f"{via}__" if via else ""
        case = "" if rows.model is Case else f"{holder}case__"
        for number, (key, values) in enumerate(self._alternatives().items()):
            text = Coalesce(
                Cast(KeyTextTransform(key, f"{holder}attributes"), TextField()), Value(""), output_field=TextField()
            )
            alias = f"attribute_{number}"
            rows = rows.alias(**{alias: Lower(text)}).filter(**{f"{alias}__in": [Lower(Value(v)) for v in values]})
        if self.search:
            rows = rows.filter(
                Q(**{f"{case}name__icontains": self.search}) | Q(**{f"{case}notes__icontains": self.search})
            )
        if self.tag:
            rows = rows.filter(**{f"{case}pk__in": Tag.objects.filter(text__iexact=self.tag).values("case")})
        return rows

    def _alternatives(self) -> dict[str, list[str]]:
        grouped = defaultdict(list)
        for key, value in self.where:
            grouped[attribute_key(key)].append(value)
        return grouped


def count_facets(attributes: Iterable[Mapping[str, str]]) -> Facets:
    """Count each attribute's values, for menus. `split` and `diagnosis` come first."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for each in attributes:
        for key, value in each.items():
            counts[key][value] += 1
    keys = sorted(counts, key=lambda key: (key != "split", key != "diagnosis", key))
    return {key: sorted(counts[key].items()) for key in keys if len(counts[key]) <= MOST_CHOICES}


def facets_of(cases: QuerySet[Any]) -> Facets:
    return count_facets(cases.values_list("attributes", flat=True).iterator())


def tags_in(dataset: Dataset) -> list[str]:
    """Return every tag that a dataset's cases have."""
    return list(Tag.objects.filter(case__dataset=dataset).order_by("text").values_list("text", flat=True).distinct())

"""The values that cases' attributes have, counted for menus."""

from collections import Counter, defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
from django.db import DatabaseError, transaction
from django.db.models import Count, Max, QuerySet, Sum, TextField
from django.db.models.functions import Cast, Length

from lesionweb.datasets.models import Dataset, FacetCounts
from segmentation.results.attributes import MOST_CHOICES, number_in, ranges_of

type Facets = dict[str, list[tuple[str, int]]]


def facets_of(cases: QuerySet[Any]) -> Facets:
    """Count each attribute's values, or its ranges where it is a quantity. `split` and `diagnosis` come first."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for attributes in cases.values_list("attributes", flat=True).iterator():
        for key, value in attributes.items():
            counts[key][str(value)] += 1
    keys = sorted(counts, key=lambda key: (key != "split", key != "diagnosis", key))
    return {key: choices for key in keys if len(choices := _choices(key, counts[key])) <= MOST_CHOICES}


def _choices(key: str, counts: Counter[str]) -> list[tuple[str, int]]:
    numbers = np.repeat([number_in(text) for text in counts], list(counts.values()))
    ranges = [(str(each), count) for each in ranges_of(key, numbers) if (count := int(each.holds(numbers).sum()))]
    return ranges + sorted(each for each in counts.items() if not ranges or np.isnan(number_in(each[0])))


def facets_in(dataset: Dataset) -> Facets:
    """Return a dataset's stored counts, or new ones if its cases have visibly changed since."""
    stored = FacetCounts.objects.filter(dataset=dataset, state=_state_of(dataset)).first()
    return dict(stored.counts) if stored else recount_facets(dataset)


def recount_facets(dataset: Dataset) -> Facets:
    """Count and store. Call it after writing attributes."""
    state, facets = _state_of(dataset), facets_of(dataset.cases.all())
    with suppress(DatabaseError), transaction.atomic():  # A full disk must not stop a page.
        row = FacetCounts(dataset=dataset, state=state, counts=[*facets.items()])
        FacetCounts.objects.bulk_create(
            [row], update_conflicts=True, unique_fields=["dataset"], update_fields=["state", "counts"]
        )
    return facets


def _state_of(dataset: Dataset) -> str:
    totals = dataset.cases.aggregate(Count("pk"), Max("pk"), text=Sum(Length(Cast("attributes", TextField()))))
    return "-".join(map(str, totals.values()))

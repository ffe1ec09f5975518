"""Which of a run's cases a gallery shows, and in what order. Results never change, so orders are kept in memory."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from django.http import QueryDict

from lesionweb.datasets.filters import CaseFilter
from lesionweb.evaluation.models import Run
from lesionweb.evaluation.picks import picked_cases
from lesionweb.evaluation.scores import Indices, scores_of
from segmentation.errors import InputError
from segmentation.metrics.table import METRICS

SORTS = {**{key: metric.label for key, metric in METRICS.items()}, "confidence": "Confidence"}
SHOWS = {"failed": "A method failed", "derived": "Reference came from a method"}


@dataclass(frozen=True)
class Order:
    cases: Indices
    description: str
    """The pick in words."""


@dataclass(frozen=True)
class Ranking:
    """A gallery's URL. Without `sort`, cases come in the order of `pick`, or else by name."""

    case_filter: CaseFilter
    pick: str = ""
    show: str = ""
    sort: str = ""
    by: str = ""
    """The id of the configuration whose values are sorted."""
    best_first: bool = False

    @classmethod
    def from_query(cls, query: QueryDict, run: Run) -> Self:
        methods = [str(each.pk) for each in run.configurations]
        for name, choices in {"sort": SORTS, "show": SHOWS, "order": ("worst", "best"), "by": methods}.items():
            if query.get(name) and query[name] not in choices:
                raise InputError(f"The gallery has no {name}={query[name]}. Choose from: {', '.join(choices)}.")
        return cls(
            CaseFilter.from_query(query),
            pick=query.get("pick", ""),
            show=query.get("show", ""),
            sort=query.get("sort", ""),
            by=query.get("by") or methods[0],
            best_first=query.get("order") == "best",
        )

    @property
    def metric(self) -> str:
        """The metric under each picture: the one sorted by, or the one that the pick names."""
        named = (self.sort, *self.pick.replace(",", ":").split(":"))
        return next((key for key in named if key in METRICS), "jaccard")

    def order(self, run: Run) -> Order:
        pinned = _order(run, run.cache_key, replace(self, case_filter=CaseFilter(self.case_filter.where)))
        return replace(pinned, cases=narrow(pinned.cases, run, self.case_filter))


def narrow(ids: Indices, run: Run, case_filter: CaseFilter) -> Indices:
    """Apply the parts of a filter that can change after a run, and so are never kept: notes and tags."""
    if changing := replace(case_filter, where=()):
        return ids[np.isin(ids, list(changing.apply(run.dataset.cases.all()).values_list("pk", flat=True)))]
    return ids


@lru_cache(maxsize=64)
def _order(run: Run, version: str, ranking: Ranking) -> Order:
    rows = ranking.case_filter.apply(run.cases.filter(done=True))
    if ranking.show == "failed":
        rows = rows.filter(pk__in=run.results.exclude(error="").values("run_case"))
    elif ranking.show == "derived":
        rows = rows.filter(reference__derived_from__gt="")
    ids = np.array(rows.order_by("pk").values_list("case", flat=True), np.intp)  # They were pinned in name order.
    if not (ranking.pick or ranking.sort):
        return Order(ids, "")

    scores, description = scores_of(run), ""
    places = np.arange(len(scores.case_ids))
    if ranking.pick:
        pick = picked_cases(run, ranking.pick)
        places, description = np.searchsorted(scores.run_case_ids, pick.run_case_ids), pick.description
    places = places[np.isin(scores.case_ids[places], ids)]
    if ranking.sort:
        row = [str(each.pk) for each in run.configurations].index(ranking.by)
        merit = scores.columns[ranking.sort][row, places]
        if metric := METRICS.get(ranking.sort):
            merit = metric.sign * merit / (scores.columns["diagonal"][row, places] if metric.unit == "pixels" else 1)
        # A method that gave nothing did worst, though it has no distance or confidence; other gaps go last.
        merit = np.where((scores.failed | scores.empty)[row, places] & np.isnan(merit), -np.inf, merit)
        places = places[np.argsort(-merit if ranking.best_first else merit, kind="stable")]
    return Order(scores.case_ids[places], description)

"""Pages of many cases: a dataset's, and a run's gallery."""

from typing import Any

from django.core.cache import cache
from django.core.paginator import Paginator
from django.db.models import Count, Max, Sum, TextField
from django.db.models.functions import Cast, Length
from django.http import HttpResponse
from django.shortcuts import redirect, render

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_dataset, role_in
from lesionweb.datasets.filters import CaseFilter, Facets, facets_of, tags_in
from lesionweb.datasets.models import Dataset, Role
from lesionweb.evaluation.models import RunCase
from lesionweb.evaluation.runs import get_run
from lesionweb.review.panes import run_panes
from lesionweb.review.ranking import SHOWS, SORTS, Ranking
from lesionweb.review.views.queries import changed_query
from segmentation.metrics.table import METRICS

CASES_A_PAGE = 60
ROWS_A_PAGE = 30


def cases(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_dataset(request.user, pk, Role.BLIND_RATER)
    if role_in(request.user, dataset) == Role.BLIND_RATER:
        return redirect("review:drawing", pk)
    case_filter = CaseFilter.from_query(request.GET)
    chosen = case_filter.apply(dataset.cases.select_related("reference").prefetch_related("tags")).order_by("name")
    context = {
        "dataset": dataset,
        "page": Paginator(chosen, CASES_A_PAGE).get_page(request.GET.get("page")),
        "case_filter": case_filter,
        "facets": dataset_facets(dataset).items(),
        "tags": tags_in(dataset),
        "newest_run": dataset.runs.defer("facets").order_by("-pk").first(),
    }
    return render(request, "review/cases.html", context)


def gallery(request: UserRequest, pk: int) -> HttpResponse:
    run = get_run(request.user, pk)
    ranking = Ranking.from_query(request.GET, run)
    order = ranking.order(run)
    ids: Any = order.cases
    page = Paginator(ids, ROWS_A_PAGE).get_page(request.GET.get("page"))
    shown = [int(each) for each in page]
    pinned = RunCase.objects.filter(run=run, case__in=shown).select_related("case", "reference")
    run_cases = sorted(pinned.prefetch_related("case__tags"), key=lambda each: shown.index(each.case_id))
    panes = run_panes(run, run_cases)
    context = {
        "run": run,
        "page": page,
        "rows": [(each, [(pane, pane.value(ranking.metric)) for pane in panes[each.pk]]) for each in run_cases],
        "ranking": ranking,
        "picked": order.description,
        "metric": METRICS[ranking.metric],
        "case_filter": ranking.case_filter,
        "facets": run.facets,
        "tags": tags_in(run.dataset),
        "sorts": SORTS.items(),
        "shows": SHOWS.items(),
        "case_query": changed_query(request.GET, run=run.pk, page=None),
    }
    return render(request, "review/gallery.html", context)


def dataset_facets(dataset: Dataset) -> Facets:
    """Count attributes for the menus. An import shows at once, and an edit that keeps a text's length in a minute."""
    state = dataset.cases.aggregate(Count("pk"), Max("pk"), text=Sum(Length(Cast("attributes", TextField()))))
    key = "-".join(map(str, ("facets", dataset.pk, dataset.created_at.timestamp(), *state.values())))
    return cache.get_or_set(key, lambda: facets_of(dataset.cases.all()), 60) or {}

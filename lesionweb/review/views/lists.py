"""Pages of many cases: a dataset's, and a run's gallery."""

import math
from dataclasses import replace
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_dataset, role_in
from lesionweb.datasets.cases.facets import facets_in
from lesionweb.datasets.cases.filters import CaseFilter, tags_in
from lesionweb.datasets.cases.privacy import Privacy
from lesionweb.datasets.models import Role
from lesionweb.evaluation.models import RunCase
from lesionweb.evaluation.runs.services import get_run
from lesionweb.evaluation.scores.stored import scores_of
from lesionweb.review.panes import run_panes
from lesionweb.review.views.queries import changed_query
from segmentation.metrics.table import METRICS
from segmentation.results.selection import SHOWS, SORTS

CASES_A_PAGE = 60
ROWS_A_PAGE = 30


def cases(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_dataset(request.user, pk, Role.BLIND_RATER)
    if role_in(request.user, dataset) == Role.BLIND_RATER:
        return redirect("review:drawing", pk)
    case_filter, privacy = CaseFilter.from_query(request.GET), Privacy.towards(request.user, dataset)
    privacy.check(case_filter.by_attribute)
    chosen = case_filter.apply(dataset.cases.select_related("reference").prefetch_related("tags")).order_by("name")
    context = {
        "dataset": dataset,
        "page": Paginator(chosen, CASES_A_PAGE).get_page(request.GET.get("page")),
        "case_filter": case_filter,
        "facets": privacy.public(facets_in(dataset)).items(),
        "tags": tags_in(dataset),
        "newest_run": dataset.runs.defer("facets").order_by("-pk").first(),
    }
    return render(request, "review/cases.html", context)


def gallery(request: UserRequest, pk: int) -> HttpResponse:
    run = get_run(request.user, pk)
    selection, privacy = CaseFilter.of_gallery(request.GET), Privacy.towards(request.user, run.dataset)
    privacy.check(selection.by_attribute)
    scores = scores_of(run)
    places, picked = selection.choose(scores)
    ids: Any = scores.case_ids[places]
    page = Paginator(ids, ROWS_A_PAGE).get_page(request.GET.get("page"))
    shown = [int(each) for each in page]
    pinned = RunCase.objects.filter(run=run, case__in=shown).select_related("case", "reference")
    run_cases = sorted(pinned.prefetch_related("case__tags"), key=lambda each: shown.index(each.case_id))
    panes = run_panes(run, run_cases)
    metric = METRICS[selection.metric]
    for place in places[page.start_index() - 1 : page.end_index()]:
        if scores.corrected[place]:
            pk, values = int(scores.run_case_ids[place]), scores.column(metric.key)[:, place].tolist()
            texts = ("" if math.isnan(value) else metric.format(value) for value in values)
            panes[pk] = [replace(pane, independent=text) for pane, text in zip(panes[pk], texts, strict=True)]
    context = {
        "run": run,
        "page": page,
        "rows": [(each, [(pane, pane.value(selection.metric)) for pane in panes[each.pk]]) for each in run_cases],
        "selection": selection,
        "picked": picked,
        "metric": metric,
        "case_filter": selection.blind_to_scores,
        "facets": privacy.public(dict(run.facets)).items(),
        "tags": tags_in(run.dataset),
        "sorts": SORTS.items(),
        "shows": SHOWS.items(),
        "case_query": changed_query(request.GET, run=run.pk, page=None),
    }
    return render(request, "review/gallery.html", context)

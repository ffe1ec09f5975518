"""What waits: for an editor, and for a blind rater."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_dataset
from lesionweb.datasets.cases.facets import facets_in
from lesionweb.datasets.cases.filters import CaseFilter, tags_in
from lesionweb.datasets.models import Case, Role
from lesionweb.datasets.references.raters import rater_agreement
from lesionweb.evaluation.models import Run
from lesionweb.review.notes import FLAG
from lesionweb.review.offers import adopted_style, open_offer
from lesionweb.review.panes import proposal_of, run_panes
from lesionweb.review.queue import PARTS, Queue
from lesionweb.review.views.queries import changed_query, chosen

PREVIEWS = 6


def queue(request: UserRequest, pk: int) -> HttpResponse:
    dataset, case_filter = get_dataset(request.user, pk, Role.EDITOR), CaseFilter.from_query(request.GET)
    runs = dataset.runs.exclude(state=Run.State.RUNNING).filter(done_count__gt=0).defer("facets").order_by("-pk")
    run = chosen(dataset.runs.all(), request.GET.get("run", "")) if "run" in request.GET else runs.first()
    queues = {part: Queue.of_editor(part, dataset, run, case_filter) for part in PARTS}
    cases = case_filter.apply(dataset.cases.all())
    context = {
        "dataset": dataset,
        "run": run,
        "offer": open_offer(dataset),
        "style": adopted_style(dataset),
        "runs": runs[:100],
        "parts": [(part, each, _previews(each, run)) for part, each in queues.items() if len(each.cases)],
        "outside_count": cases.count() - sum(len(each.cases) for each in queues.values()),
        "flagged_count": cases.filter(tags__text=FLAG).count(),
        "flagged_query": CaseFilter(case_filter.where, case_filter.search, FLAG).query,
        "query": changed_query(request.GET, run=run and run.pk, queue=None),
        "case_filter": case_filter,
        "facets": facets_in(dataset).items(),
        "tags": tags_in(dataset),
        "agreement": rater_agreement(cases),
    }
    return render(request, "review/queue.html", context)


def _previews(waits: Queue, run: Run | None) -> list[tuple[Case, Any]]:
    """Return the first cases that wait, each with the outline that would be offered for it."""
    ids = waits.waiting[:PREVIEWS]
    cases, proposals = Case.objects.select_related("reference").in_bulk(ids), {}
    if run:
        pinned = list(run.cases.filter(case__in=ids))
        panes = run_panes(run, pinned)
        proposals = {each.case_id: proposal_of(panes[each.pk]) for each in pinned}
    return [(cases[pk], proposals.get(pk)) for pk in ids]

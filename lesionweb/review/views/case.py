"""One case, large, and what people write about it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_case, get_row
from lesionweb.datasets.activity import record
from lesionweb.datasets.cases.filters import CaseFilter, tags_in
from lesionweb.datasets.cases.privacy import Privacy
from lesionweb.datasets.models import Case, Reference, Role
from lesionweb.datasets.references.raters import rater_agreement
from lesionweb.datasets.references.revisions import StaleEdit, confirm_reference, restore_reference
from lesionweb.evaluation.models import Prediction, Run, RunCase
from lesionweb.evaluation.scores.stored import scores_of
from lesionweb.review.notes import FLAG, add_tags, write_notes
from lesionweb.review.panes import latest_panes, run_panes
from lesionweb.review.views.lists import CASES_A_PAGE, ROWS_A_PAGE
from lesionweb.review.views.pictures import photo_urls, rle_url
from lesionweb.review.views.queries import changed_query, chosen
from segmentation.metrics.table import METRICS


@dataclass(frozen=True)
class Place:
    """Where a case stands in the list that led to it."""

    number: int = 0
    count: int = 0
    previous: int | None = None
    next: int | None = None


def case(request: UserRequest, pk: int) -> HttpResponse:
    shown = get_case(request.user, pk)
    selection = CaseFilter.of_gallery(request.GET)
    Privacy.towards(request.user, shown.dataset).check(selection.by_attribute)
    history = list(shown.references.select_related("author", "confirmation__user").order_by("-pk"))
    if run := chosen(shown.dataset.runs.all(), request.GET.get("run", "")):
        pinned = get_object_or_404(RunCase, run=run, case=shown)
        panes, reference_id, metric = run_panes(run, [pinned])[pinned.pk], pinned.reference_id, selection.metric
        place = _place_in_run(shown, run, selection)
        back, a_page = reverse("review:gallery", args=[run.pk]), ROWS_A_PAGE
    else:
        panes, reference_id, metric = latest_panes(shown), shown.reference_id, "jaccard"
        place = _place_in_dataset(shown, selection)
        back, a_page = shown.dataset.get_absolute_url(), CASES_A_PAGE
    reference = next((each for each in history if each.pk == reference_id), None)
    page = (place.number - 1) // a_page + 1
    context = {
        "case": shown,
        "dataset": shown.dataset,
        "run": run,
        "reference": reference,
        "history": history,
        "flagged": shown.tags.filter(text=FLAG).exists(),
        "agreement": rater_agreement(Case.objects.filter(pk=pk)),
        "panes": [(pane, pane.value(metric)) for pane in panes],
        "scored": any(pane.score for pane in panes),
        "metric": METRICS[metric],
        "metrics": METRICS.values(),
        "place": place,
        "query": changed_query(request.GET),
        "back": f"{back}?{changed_query(request.GET, run=None, page=page > 1 and page)}#case-{shown.pk}",
        "scale": shown.mm_per_pixel or shown.dataset.mm_per_pixel,
        "known_tags": tags_in(shown.dataset),
        "setup": {
            "photo": photo_urls(shown),
            "reference": reference and rle_url(reference),
            "results": [pane.prediction and rle_url(pane.prediction) for pane in panes],
            "preload": _files_of(place.next, run),
        },
    }
    return render(request, "review/case.html", context)


@require_POST
def tags(request: UserRequest, pk: int) -> HttpResponse:
    """Add tags or remove one, and return that part of the page."""
    changed = get_case(request.user, pk, Role.EDITOR)
    add_tags(changed, request.POST.get("add", ""))
    if (tag := request.POST.get("remove", "")).isdecimal():
        changed.tags.filter(pk=tag).delete()
    record(request.user, changed.dataset, "edited the tags of", changed.name)
    context = {"case": changed, "can_edit": True, "known_tags": tags_in(changed.dataset)}
    return render(request, "review/notes.html#tags", context)


@require_POST
def notes(request: UserRequest, pk: int) -> HttpResponse:
    changed = get_case(request.user, pk, Role.EDITOR)
    write_notes(changed, request.POST.get("notes", ""), based_on=request.POST.get("based_on", ""))
    record(request.user, changed.dataset, "edited the notes of", changed.name)
    return JsonResponse({"notes": changed.notes})


@require_POST
def restore(request: UserRequest, pk: int) -> HttpResponse:
    revision = get_row(request.user, Reference.objects.all(), pk, Role.EDITOR, via="case__dataset")
    based_on = chosen(revision.case.references.all(), request.POST.get("based_on", ""))
    restore_reference(revision=revision, rater=request.user, based_on=based_on)
    messages.success(request, "Restored, as a new revision.")
    return redirect(reverse("review:case", args=[revision.case_id], query=request.GET))


@require_POST
def accept(request: UserRequest, pk: int) -> HttpResponse:
    """Confirm the reference that the page showed, which ends a flag."""
    shown = get_case(request.user, pk, Role.EDITOR)
    if not shown.reference or str(shown.reference_id) != request.POST.get("based_on"):
        raise StaleEdit(shown.reference)
    confirm_reference(reference=shown.reference, user=request.user)
    shown.tags.filter(text=FLAG).delete()
    messages.success(request, "Accepted.")
    return redirect(reverse("review:case", args=[pk], query=request.GET))


def _place_in_run(shown: Case, run: Run, selection: CaseFilter) -> Place:
    scores = scores_of(run)
    ids = scores.case_ids[selection.cases(scores)]
    if not len(found := np.flatnonzero(ids == shown.pk)):
        return Place(count=len(ids), next=int(ids[0]) if len(ids) else None)  # Such as one whose tag was just removed.
    at = int(found[0])
    return Place(at + 1, len(ids), int(ids[at - 1]) if at else None, int(ids[at + 1]) if at + 1 < len(ids) else None)


def _place_in_dataset(shown: Case, case_filter: CaseFilter) -> Place:
    cases = case_filter.apply(shown.dataset.cases.all())
    counts = cases.aggregate(number=Count("pk", filter=Q(name__lte=shown.name)), count=Count("pk"))
    ids = cases.order_by("name").values_list("pk", flat=True)
    return Place(
        **counts, previous=ids.filter(name__lt=shown.name).last(), next=ids.filter(name__gt=shown.name).first()
    )


def _files_of(pk: int | None, run: Run | None) -> list[Any]:
    """Return what the page of the case `pk` will ask for."""
    if not (following := Case.objects.filter(pk=pk or 0).first()):
        return []
    references, predictions = Reference.objects.filter(pk=following.reference_id or 0), following.predictions.all()
    if run:
        references = Reference.objects.filter(pk__in=run.cases.filter(case=following).values("reference"))
        predictions = Prediction.objects.filter(case=following, configuration__in=run.configurations)
    masks: list[Reference | Prediction] = [*references.only("pk"), *predictions.only("pk", "case")]
    urls = photo_urls(following)
    return [urls["thumbnail"], urls["preview"], *map(rle_url, masks)]

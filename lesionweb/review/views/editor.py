"""The editor's page: for one case, and for a case of the queue."""

from collections.abc import Callable
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_case
from lesionweb.datasets.filters import CaseFilter, tags_in
from lesionweb.datasets.models import Case, Reference, Role
from lesionweb.datasets.raters import MAJORITY, opinions
from lesionweb.datasets.references import drawing_shape
from lesionweb.evaluation.models import Prediction, Run
from lesionweb.review.panes import Pane, latest_panes, proposal_of, run_panes
from lesionweb.review.queue import Queue, Step
from lesionweb.review.views.pictures import photo_urls, rows_url
from lesionweb.review.views.queries import changed_query, chosen
from segmentation.arrays import Shape


def editor(request: UserRequest, pk: int) -> HttpResponse:
    case, query = get_case(request.user, pk, Role.EDITOR), changed_query(request.GET)
    run = chosen(case.dataset.runs.defer("facets"), request.GET.get("run", ""))
    shape, panes = drawing_shape(case.reference or case), _panes(case, run)
    sources = [source_of(pane.prediction, str(pane.configuration), shape) for pane in panes if pane.prediction]
    sources += [source_of(each, each.rater or "Imported", shape) for each in _other_raters(case)]
    reference = case.reference and source_of(case.reference, "Reference", shape)
    step, back = None, f"{reverse('review:case', args=[pk])}?{query}"
    if "queue" in request.GET:
        step = Queue.of_editor(
            request.GET.get("queue", ""), case.dataset, run, CaseFilter.from_query(request.GET)
        ).step(case)
        back = f"{reverse('review:queue', args=[case.dataset_id])}?{changed_query(request.GET, queue=None)}"
    context = editor_page(shape, step, back, lambda to: f"{reverse('review:editor', args=[to])}?{query}" if to else "")
    proposal = proposal_of(panes) if step else None
    context["setup"] |= {
        "draft": f"draft {request.user.pk} {case.pk} {case.sha256}",
        "photo": photo_urls(case),
        "scale": case.mm_per_pixel or case.dataset.mm_per_pixel,
        "reference": reference,
        "sources": sources,
        "start": reference or (proposal and source_of(proposal, "", shape)),
        "preload": _files_of(step.next if step else None, run),
        "save": reverse("review:save", args=[pk]),
        "box": reverse("review:box", args=[pk]),
        "flag": reverse("review:flag", args=[pk]),
        "ruler": reverse("review:ruler", args=[pk]),
    }
    context |= {"case": case, "dataset": case.dataset, "proposal": proposal}
    context |= {"can_edit": True, "known_tags": tags_in(case.dataset)}
    return render(request, "review/editor.html", context)


def editor_page(shape: Shape, step: Step | None, back: str, address: Callable[[int | None], str]) -> dict[str, Any]:
    """Return what an editor's page and a blind rater's have in common. `address` leads to another case."""
    previous, following = (address(step.previous), address(step.next)) if step else ("", "")
    setup = {"width": shape[1], "height": shape[0], "after": following or back}
    return {"step": step, "back": back, "previous": previous, "next": following, "setup": setup}


def source_of(stored: Reference | Prediction, label: str, shape: Shape) -> dict[str, Any]:
    """Describe a mask to start from. `kind` and `id` come back with a save, as its provenance."""
    return {"kind": stored._meta.model_name, "id": stored.pk, "label": label, "url": rows_url(stored, shape)}


def _panes(case: Case, run: Run | None) -> list[Pane]:
    if run and (pinned := run.cases.filter(case=case).first()):
        return run_panes(run, [pinned])[pinned.pk]
    return latest_panes(case)


def _other_raters(case: Case) -> list[Reference]:
    revisions = list(case.references.defer("outline").order_by("pk"))
    majority = [each for each in revisions if each.rater == MAJORITY][-1:]
    return [each for each in (*opinions(revisions), *majority) if each.pk != case.reference_id]


def _files_of(pk: int | None, run: Run | None) -> list[str]:
    """Return what the editor will ask for when it opens the case `pk`."""
    if not (case := Case.objects.filter(pk=pk or 0).select_related("reference").first()):
        return []
    masks = [case.reference, *(pane.prediction for pane in _panes(case, run))]
    shape = drawing_shape(case.reference or case)
    return [photo_urls(case)["preview"], *(rows_url(each, shape) for each in masks if each)]

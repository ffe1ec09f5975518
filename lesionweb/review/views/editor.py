"""The editor's page: for one case, for a case of the queue, and for a blind rater."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from lesionweb.accounts.models import User, UserRequest
from lesionweb.datasets.access import get_case, role_in
from lesionweb.datasets.filters import CaseFilter, tags_in
from lesionweb.datasets.models import Case, Dataset, Reference, Role
from lesionweb.datasets.raters import MAJORITY, opinions
from lesionweb.datasets.references import drawing_shape, own_drawings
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
    sources = [_source(pane.prediction, str(pane.configuration), shape) for pane in panes if pane.prediction]
    sources += [_source(each, each.rater or "Imported", shape) for each in _other_raters(case)]
    reference = case.reference and _source(case.reference, "Reference", shape)
    step, back = None, f"{reverse('review:case', args=[pk])}?{query}"
    if "queue" in request.GET:
        step = Queue.of_editor(
            request.GET.get("queue", ""), case.dataset, run, CaseFilter.from_query(request.GET)
        ).step(case)
        back = f"{reverse('review:queue', args=[case.dataset_id])}?{changed_query(request.GET, queue=None)}"
    context = _page(request, case, shape, step, back, "review:editor")
    proposal = proposal_of(panes) if step else None
    context["setup"] |= {
        "reference": reference,
        "sources": sources,
        "start": reference or (proposal and _source(proposal, "", shape)),
        "preload": _files_of(step.next if step else None, run),
        "save": reverse("review:save", args=[pk]),
        "box": reverse("review:box", args=[pk]),
        "flag": reverse("review:flag", args=[pk]),
        "ruler": reverse("review:ruler", args=[pk]),
    }
    context |= {"proposal": proposal, "can_edit": True, "known_tags": tags_in(case.dataset)}
    return render(request, "review/editor.html", context)


def draw(request: UserRequest, pk: int) -> HttpResponse:
    """Show the photo and the rater's own last drawing, and nothing else that is known of the case."""
    case = get_case(request.user, pk, Role.BLIND_RATER)
    require_rater(request.user, case.dataset)
    drawn, shape = own_drawings(request.user).filter(case__dataset=case.dataset), drawing_shape(case)
    step = Queue.of_rater(case.dataset, drawn).step(case)
    last = drawn.filter(case=case).last()
    own = last and _source(last, "Your last drawing", shape)
    context = _page(request, case, shape, step, reverse("review:drawing", args=[case.dataset_id]), "review:draw")
    context["setup"] |= {
        "draft": f"blind {context['setup']['draft']}",
        "reference": own,
        "sources": [],
        "start": own,
        "preload": [photo_urls(each)["preview"] for each in Case.objects.filter(pk=step.next or 0)],
        "save": reverse("review:save_blind", args=[pk]),
    }
    return render(request, "review/editor.html", context | {"blind": True})


def require_rater(user: User, dataset: Dataset) -> None:
    """Viewers rank above blind raters in what they see, but they change nothing."""
    if role_in(user, dataset) == Role.VIEWER:
        raise PermissionDenied("Drawing needs the role of blind rater or editor; yours is viewer.")


def _page(request: UserRequest, case: Case, shape: Shape, step: Step | None, back: str, view: str) -> dict[str, Any]:
    def link(pk: int | None) -> str:
        return f"{reverse(view, args=[pk])}?{changed_query(request.GET)}" if pk else ""

    previous, following = (link(step.previous), link(step.next)) if step else ("", "")
    setup = {
        "draft": f"draft {request.user.pk} {case.pk} {case.sha256}",
        "photo": photo_urls(case),
        "width": shape[1],
        "height": shape[0],
        "scale": case.mm_per_pixel or case.dataset.mm_per_pixel,
        "after": following or back,
    }
    return {"case": case, "step": step, "back": back, "previous": previous, "next": following, "setup": setup}


def _source(stored: Reference | Prediction, label: str, shape: Shape) -> dict[str, Any]:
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

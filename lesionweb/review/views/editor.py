"""The editor's page: for one case, and for a case of the queue."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import NoReverseMatch, reverse

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_case
from lesionweb.datasets.cases.filters import CaseFilter, tags_in
from lesionweb.datasets.models import Case, Reference, Role
from lesionweb.datasets.references.raters import MAJORITY, opinions
from lesionweb.datasets.references.revisions import drawing_shape
from lesionweb.evaluation.configurations.services import saved_settings
from lesionweb.evaluation.models import Configuration, Prediction, Run
from lesionweb.review.offers import adopted_style, open_offer
from lesionweb.review.panes import Pane, latest_panes, proposal_of, run_panes
from lesionweb.review.queue import Queue, Step
from lesionweb.review.views.pictures import photo_urls, rle_url
from lesionweb.review.views.queries import changed_query, chosen
from segmentation.arrays import Shape
from segmentation.methods import get_method, method_keys

TRAIL = 10
"""A queue's address holds this many of the cases that came before, for stepping back."""


def editor(request: UserRequest, pk: int) -> HttpResponse:
    case, query = get_case(request.user, pk, Role.EDITOR), changed_query(request.GET, after=None)
    dataset = case.dataset
    run = chosen(dataset.runs.defer("facets"), request.GET.get("run", ""))
    shape, panes, style = drawing_shape(case.reference or case), _panes(case, run), adopted_style(dataset)
    styled = style and _method_source(case, style.address, style.version, str(style))
    sources = [styled] if styled else []
    results = (pane for pane in panes if pane.configuration != style)
    sources += [source_of(pane.prediction, str(pane.configuration), shape) for pane in results if pane.prediction]
    sources += [source_of(each, each.rater or "Imported", shape) for each in _other_raters(case)]
    methods = [_method_source(case, key, get_method(key).version, get_method(key).label) for key in method_keys()]
    saved = saved_settings(request.user, dataset)
    methods += [_method_source(case, each.address, each.version, str(each)) for each in saved]
    reference = case.reference and source_of(case.reference, "Reference", shape)
    step, back = None, f"{reverse('review:case', args=[pk])}?{query}"
    if "queue" in request.GET:
        step = Queue.of_editor(request.GET.get("queue", ""), dataset, run, CaseFilter.from_query(request.GET)).step(
            case
        )
        back = f"{reverse('review:queue', args=[dataset.pk])}?{changed_query(request.GET, queue=None, after=None)}"
    context = editor_page(request, case, shape, step, back, view="review:editor", key="pk")
    proposal = proposal_of(panes) if step and not styled else None
    context["setup"] |= {
        "draft": f"draft {request.user.pk} {case.pk} {case.sha256}",
        "photo": photo_urls(case),
        "scale": case.mm_per_pixel or dataset.mm_per_pixel,
        "reference": reference,
        "sources": sources,
        "methods": methods,
        "start": reference or (step and styled) or (proposal and source_of(proposal, "", shape)),
        "preload": _files_of(step.next if step else None, run, style),
        "save": reverse("review:save", args=[pk]),
        "refine": reverse("review:refine", args=[pk]),
        "box": reverse("review:box", args=[pk]),
        "flag": reverse("review:flag", args=[pk]),
        "ruler": reverse("review:ruler", args=[pk]),
    }
    context |= {"case": case, "dataset": dataset, "proposal": proposal, "offer": step and open_offer(dataset)}
    context |= {"can_edit": True, "known_tags": tags_in(dataset)}
    return render(request, "review/editor.html", context)


def editor_page(
    request: UserRequest, case: Case, shape: Shape, step: Step | None, back: str, *, view: str, key: str
) -> dict[str, Any]:
    """Return what an editor's page and a blind rater's have in common. `view` takes a case by its field `key`."""

    def address(to: object, trail: list[str]) -> str:
        try:
            path = reverse(view, args=[to])
        except NoReverseMatch:
            return ""
        query = changed_query(request.GET, after=",".join(trail[-TRAIL:]))
        return f"{path}?{query}" if query else path

    def key_of(pk: int | None) -> object:
        return Case.objects.filter(pk=pk or 0).values_list(key, flat=True).first()

    previous = following = ""
    if step:
        trail = list(filter(None, request.GET.get("after", "").split(",")))
        previous = address(trail[-1], trail[:-1]) if trail else address(key_of(step.previous), [])
        following = address(key_of(step.next), [*trail, str(getattr(case, key))])
    setup = {"width": shape[1], "height": shape[0], "after": following or back}
    return {"step": step, "back": back, "previous": previous, "next": following, "setup": setup}


def source_of(stored: Reference | Prediction, label: str, shape: Shape) -> dict[str, Any]:
    """Describe a mask to start from. `kind` and `id` come back with a save, as its provenance."""
    return {"kind": stored._meta.model_name, "id": stored.pk, "label": label, "url": rle_url(stored, shape)}


def _method_source(case: Case, name: str, version: str, label: str) -> dict[str, Any]:
    """Describe the outline that a method's key or a saved name will give. The version renews browsers' copies."""
    height, width = drawing_shape(case.reference or case)
    query = {"method": name, "fit": f"{width}x{height}", "v": version}
    url = reverse("review:method_rle", args=[case.pk], query=query)
    return {"kind": "method", "id": name, "label": label, "url": url}


def _panes(case: Case, run: Run | None) -> list[Pane]:
    if run and (pinned := run.cases.filter(case=case).first()):
        return run_panes(run, [pinned])[pinned.pk]
    return latest_panes(case)


def _other_raters(case: Case) -> list[Reference]:
    revisions = list(case.references.defer("outline").order_by("pk"))
    majority = [each for each in revisions if each.rater == MAJORITY][-1:]
    return [each for each in (*opinions(revisions), *majority) if each.pk != case.reference_id]


def _files_of(pk: int | None, run: Run | None, style: Configuration | None) -> list[str]:
    """Return what the editor will ask for when it opens the case `pk`."""
    if not (case := Case.objects.filter(pk=pk or 0).select_related("reference").first()):
        return []
    masks = [case.reference, *(pane.prediction for pane in _panes(case, run))]
    shape = drawing_shape(case.reference or case)
    styled = [_method_source(case, style.address, style.version, "")["url"]] if style else []
    return [photo_urls(case)["preview"], *styled, *(rle_url(each, shape) for each in masks if each)]

"""A blind rater's pages.

Names such as `melanoma/1` tell the diagnosis, and so do row numbers and their order, which follow the folders that
were imported. Here a case is known by its random `blind_id` alone, and templates never get the case itself.
"""

from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST

from lesionweb.accounts.models import User, UserRequest
from lesionweb.datasets.access import get_blind_case, get_dataset, role_in
from lesionweb.datasets.models import Case, Dataset, Role
from lesionweb.datasets.references.revisions import StaleEdit, draw_blind, drawing_shape, own_drawings
from lesionweb.review.queue import Queue
from lesionweb.review.saving import holds
from lesionweb.review.views.editor import editor_page, source_of
from lesionweb.review.views.edits import conflict, sent_mask
from lesionweb.review.views.lists import CASES_A_PAGE
from lesionweb.review.views.pictures import photo_urls, send_photo
from lesionweb.review.views.queries import chosen
from lesionweb.web.server import PHOTO_SLOTS


def drawing(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_dataset(request.user, pk, Role.BLIND_RATER)
    _require_rater(request.user, dataset)
    drawn = own_drawings(request.user).filter(case__dataset=dataset)
    page = Paginator(dataset.cases.order_by("blind_id"), CASES_A_PAGE).get_page(request.GET.get("page"))
    latest = {each.case_id: each for each in drawn.filter(case__in=list(page))}
    waiting = Queue.of_rater(dataset, drawn).waiting
    context = {
        "dataset": dataset,
        "page": page,
        "tiles": [(_as_seen(case), latest.get(case.pk)) for case in page],
        "waiting_count": len(waiting),
        "next": waiting and _as_seen(Case.objects.get(pk=waiting[0]))["url"],
        "current_tab": "Review",
    }
    return render(request, "review/drawing.html", context)


def draw(request: UserRequest, blind_id: UUID) -> HttpResponse:
    """Show the photo and the rater's own last drawing, and nothing else that is known of the case."""
    case = get_blind_case(request.user, blind_id)
    _require_rater(request.user, case.dataset)
    drawn, shape = own_drawings(request.user).filter(case__dataset=case.dataset), drawing_shape(case)
    step = Queue.of_rater(case.dataset, drawn).step(case)
    last = drawn.filter(case=case).last()
    own = last and source_of(last, "Your last drawing", shape)
    back = reverse("review:drawing", args=[case.dataset_id])
    context = editor_page(request, case, shape, step, back, view="review:draw", key="blind_id")
    context["setup"] |= {
        "draft": f"blind draft {request.user.pk} {blind_id}",
        "photo": photo_urls(case, blind=True),
        "reference": own,
        "sources": [],
        "start": own,
        "preload": [photo_urls(each, blind=True)["preview"] for each in Case.objects.filter(pk=step.next or 0)],
        "save": reverse("review:save_blind", args=[blind_id]),
    }
    context |= {"case": _as_seen(case), "dataset": case.dataset, "blind": True}
    return render(request, "review/editor.html", context)


@require_POST
def save(request: UserRequest, blind_id: UUID) -> HttpResponse:
    case = get_blind_case(request.user, blind_id)
    _require_rater(request.user, case.dataset)
    own = own_drawings(request.user).filter(case=case)
    based_on = chosen(own, request.POST.get("based_on", ""))
    try:
        with PHOTO_SLOTS:
            mask = sent_mask(request, drawing_shape(case))
            if not ((last := own.last()) and holds(last, mask)):
                draw_blind(case=case, mask=mask, rater=request.user, based_on=based_on)
    except StaleEdit as stale:
        return conflict(stale.latest, drawing_shape(case))
    return JsonResponse({})


def photo(request: UserRequest, blind_id: UUID) -> HttpResponseBase:
    return send_photo(request, get_blind_case(request.user, blind_id))


def _require_rater(user: User, dataset: Dataset) -> None:
    """Viewers rank above blind raters in what they see, but they change nothing."""
    if role_in(user, dataset) == Role.VIEWER:
        raise PermissionDenied("Drawing needs the role of blind rater or editor; yours is viewer.")


def _as_seen(case: Case) -> dict[str, Any]:
    return {
        "name": case.blind_name,
        "width": case.width,
        "height": case.height,
        "preview": reverse("datasets:blind_thumbnail", args=[case.blind_id]),
        "url": reverse("review:draw", args=[case.blind_id]),
    }

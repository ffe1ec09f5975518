"""The queue's offer of a fitted style."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_dataset, get_row
from lesionweb.datasets.models import Role
from lesionweb.evaluation.models import Tuning
from lesionweb.review.offers import answer_offer, open_offer


def offer(request: UserRequest, pk: int) -> HttpResponse:
    return render(request, "review/offer.html", {"offer": open_offer(get_dataset(request.user, pk, Role.EDITOR))})


@require_POST
def adopt(request: UserRequest, pk: int) -> HttpResponse:
    tuning = get_row(request.user, Tuning.objects.all(), pk, Role.EDITOR)
    answer_offer(tuning, adopt=request.POST.get("adopt") == "yes", user=request.user)
    page = request.headers.get("Referer", "")
    return redirect(page if url_has_allowed_host_and_scheme(page, request.get_host()) else tuning)

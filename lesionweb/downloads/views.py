from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import datasets_for, require
from lesionweb.datasets.models import Role
from lesionweb.downloads.job import discard
from lesionweb.downloads.models import Download
from lesionweb.downloads.offering import send
from lesionweb.jobs.control import resume_job


def _own(request: UserRequest, key: UUID) -> Download:
    found = get_object_or_404(request.user.downloads.select_related("dataset", "job"), pk=key)
    require(request.user, found.dataset, Role(found.role))
    return found


def downloads(request: UserRequest) -> HttpResponse:
    own = request.user.downloads.filter(dataset__in=datasets_for(request.user)).select_related("dataset", "job")
    return render(request, "downloads/list.html", {"downloads": own.defer("skipped").order_by("-created_at")})


@never_cache
def download(request: UserRequest, key: UUID) -> HttpResponse:
    shown = _own(request, key)
    response = render(request, "downloads/download.html", {"download": shown})
    if shown.file and not shown.fetched:
        response["Refresh"] = f"0; url={reverse('downloads:file', args=[key])}"
    return response


def file(request: UserRequest, key: UUID) -> HttpResponseBase:
    found = _own(request, key)
    return send(found) if found.file else redirect(found)


@require_POST
def retry(request: UserRequest, key: UUID) -> HttpResponse:
    found = _own(request, key)
    resume_job(found.job)
    return redirect(found)


@require_POST
def remove(request: UserRequest, key: UUID) -> HttpResponse:
    discard(request.user.downloads.filter(pk=key))
    return redirect("downloads:downloads")

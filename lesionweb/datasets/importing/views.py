"""The upload page, the requests that it makes, and the import report."""

import json
from io import BytesIO

from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Sum
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh
from pydantic import TypeAdapter

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_dataset, get_row
from lesionweb.datasets.importing.parts import PART_BYTES, Piece, add_parts
from lesionweb.datasets.importing.services import discard_import, get_import, start_import
from lesionweb.datasets.importing.steps import content_of
from lesionweb.datasets.importing.summary import REPORT_HEADER, Summary, open_questions
from lesionweb.datasets.models import Import, ImportItem, Role
from lesionweb.datasets.responses import cached_privately, download
from lesionweb.jobs.models import living_workers
from segmentation.errors import InputError
from segmentation.io.masks import preview_mask
from segmentation.io.pictures import encode_jpeg
from segmentation.spreadsheets import csv_stream

State = ImportItem.State


def upload(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_dataset(request.user, pk, Role.EDITOR)
    unfinished = dataset.imports.filter(stage=Import.Stage.UPLOADING).select_related("created_by")
    imports = dataset.imports.exclude(stage=Import.Stage.UPLOADING).select_related("created_by").order_by("-pk")
    refused = ImportItem.objects.filter(intake=OuterRef("pk"), state=State.REFUSED)
    context = {
        "dataset": dataset,
        "unfinished": unfinished.annotate(files=Count("parts__path", distinct=True), arrived=Sum("parts__length")),
        "questions": open_questions(ImportItem.objects.filter(intake__dataset=dataset)),
        "page": Paginator(imports.annotate(has_refused=Exists(refused)), 20).get_page(request.GET.get("page")),
        "methods": dataset.imports.exclude(digest="").order_by("method").values_list("method", flat=True).distinct(),
    }
    return render(request, "importing/upload.html", context)


@require_POST
def part(request: UserRequest, pk: int) -> HttpResponse:
    intake = get_import(request.user, pk)
    try:
        pieces = TypeAdapter(list[Piece]).validate_python(json.loads(request.POST["pieces"]))
        data = request.FILES["data"].read(PART_BYTES + 1)  # type: ignore[union-attr]
    except KeyError, ValueError:
        raise InputError("A part needs `data`, and `pieces` as a list of path, size, offset and length.") from None
    add_parts(intake=intake, pieces=pieces, data=data)
    return HttpResponse(status=204)


@require_POST
def start(request: UserRequest, pk: int) -> HttpResponse:
    intake = get_import(request.user, pk)
    start_import(intake=intake)
    return HttpResponse(status=204) if "quiet" in request.POST else redirect(intake)


@require_POST
def discard(request: UserRequest, pk: int) -> HttpResponse:
    intake = get_import(request.user, pk)
    discard_import(intake=intake, user=request.user)
    return redirect("importing:upload", intake.dataset_id)


def report(request: UserRequest, pk: int) -> HttpResponse:
    intake = get_import(request.user, pk)
    if intake.stage == Import.Stage.UPLOADING:
        return redirect("importing:upload", intake.dataset_id)
    summary = Summary(intake)
    context = {"dataset": intake.dataset, "intake": intake, "summary": summary, "current_tab": "Import"}
    if intake.working:
        return render(request, "importing/report.html", context | _progress(intake))
    context |= {
        "page": Paginator(summary.pairs(), 48).get_page(request.GET.get("page")),
        "left_out": Paginator(summary.left_out(), 50).get_page(request.GET.get("left")),
        "handed_over": intake.dataset.imports.filter(key=f"from {intake.pk}"),
        "has_unplaced": intake.stopped or summary.count(State.WAITING, State.ASKING),
    }
    return render(request, "importing/report.html", context)


def progress(request: UserRequest, pk: int) -> HttpResponse:
    intake = get_import(request.user, pk)
    if not intake.working:
        return HttpResponseClientRefresh()
    return render(request, "importing/progress.html", _progress(intake))


def _progress(intake: Import) -> dict[str, object]:
    summary = Summary(intake)
    done, total = summary.progress()
    waiting = {"seconds_left": summary.seconds_left(), "no_workers": not living_workers().exists()}
    return {"intake": intake, "done": done, "total": total, **waiting}


def report_file(request: UserRequest, pk: int) -> HttpResponseBase:
    intake = get_import(request.user, pk)
    rows = csv_stream(REPORT_HEADER, Summary(intake).rows())
    return download(rows, f"{intake.dataset.name} import {intake.pk}.csv", "text/csv; charset=utf-8")


def preview(request: UserRequest, pk: int) -> HttpResponseBase:
    """A mask that a question is about, as it was saved."""
    item = get_row(request.user, ImportItem.objects.all(), pk, Role.EDITOR, via="intake__dataset")
    if item.role != ImportItem.Role.MASK or not item.file:
        raise Http404
    picture = encode_jpeg(preview_mask(BytesIO(content_of(item)), 400))
    return cached_privately(HttpResponse(picture, content_type="image/jpeg"))

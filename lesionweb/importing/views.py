"""The upload page, the requests that it makes, the import report, and undoing."""

import json

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Sum
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from pydantic import TypeAdapter

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_case, get_dataset, get_row
from lesionweb.datasets.models import Import, ImportItem, Role
from lesionweb.importing.cases import delete_case, replace_photo
from lesionweb.importing.examples import preview_of, shown
from lesionweb.importing.parts import MOST_PIECES, PART_BYTES, Piece, add_parts, size_limits
from lesionweb.importing.services import answer_question, begin_import, discard_import, get_import, start_import
from lesionweb.importing.summary import REPORT_HEADER, Summary, open_questions
from lesionweb.importing.undoing import Undoing, undo_import
from lesionweb.web.responses import cached_privately, download
from segmentation.errors import InputError
from segmentation.io.limits import Limits
from segmentation.spreadsheets import csv_bytes

State = ImportItem.State


def upload(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_dataset(request.user, pk, Role.EDITOR)
    unfinished = dataset.imports.filter(stage=Import.Stage.UPLOADING).select_related("created_by")
    imports = dataset.imports.exclude(stage=Import.Stage.UPLOADING).select_related("created_by", "job").order_by("-pk")
    items = ImportItem.objects.filter(intake=OuterRef("pk"))
    imports = imports.annotate(
        has_refused=Exists(items.filter(state=State.REFUSED)), has_questions=Exists(items.filter(state=State.ASKING))
    )
    context = {
        "dataset": dataset,
        "unfinished": unfinished.annotate(files=Count("parts__path", distinct=True), arrived=Sum("parts__length")),
        "questions": shown(open_questions(ImportItem.objects.filter(intake__dataset=dataset))),
        "page": Paginator(imports, 20).get_page(request.GET.get("page")),
        "methods": dataset.imports.exclude(version=0).order_by("method").values_list("method", flat=True).distinct(),
    }
    return render(request, "importing/upload.html", context)


@require_POST
def begin(request: UserRequest, pk: int) -> HttpResponse:
    """Open an upload, or find it again, and say which parts have arrived."""
    dataset, form = get_dataset(request.user, pk, Role.EDITOR), request.POST
    method = form.get("method", "") if form.get("kind") == "predictions" else None
    answers = {"threshold": form.get("threshold")}
    intake = begin_import(dataset=dataset, user=request.user, method=method, answers=answers, key=form.get("key", ""))
    return JsonResponse(
        {
            **{name: reverse(f"importing:{name}", args=[intake.pk]) for name in ("part", "start", "report")},
            "arrived": list(intake.parts.values_list("path", "offset")),
            "limits": size_limits() | {"partBytes": PART_BYTES, "pieces": MOST_PIECES},
        }
    )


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


@require_POST
def answer(request: UserRequest, pk: int) -> HttpResponse:
    intake, form = get_import(request.user, pk), request.POST
    topic = form.get("topic", "")
    answers = {"name": form.get("name"), topic: ",".join(form.getlist("answer"))}
    answer_question(intake=intake, topic=topic, group=form.get("group", ""), answers=answers, user=request.user)
    return redirect(intake)


def report(request: UserRequest, pk: int) -> HttpResponse:
    intake = get_import(request.user, pk)
    if intake.stage == Import.Stage.UPLOADING:
        return redirect("importing:upload", intake.dataset_id)
    summary = Summary(intake)
    context = {"dataset": intake.dataset, "intake": intake, "summary": summary, "current_tab": "Import"}
    if not intake.working:
        context |= {
            "questions": shown(summary.questions + summary.offers),
            "page": Paginator(summary.pairs(), 48).get_page(request.GET.get("page")),
            "left_out": Paginator(summary.left_out(), 50).get_page(request.GET.get("left")),
            "unplaced_count": summary.count(State.PENDING, State.WAITING, State.ASKING),
            "has_unplaced": intake.stopped or summary.count(State.WAITING, State.ASKING),
        }
    return render(request, "importing/report.html", context)


def report_file(request: UserRequest, pk: int) -> HttpResponseBase:
    intake = get_import(request.user, pk)
    rows = csv_bytes(REPORT_HEADER, Summary(intake).rows())
    return download(rows, f"{intake.dataset.name} import {intake.pk}.csv", "text/csv; charset=utf-8")


def preview(request: UserRequest, pk: int) -> HttpResponseBase:
    """A picture that a question is about, as it was saved."""
    item = get_row(request.user, ImportItem.objects.all(), pk, Role.EDITOR, via="intake__dataset")
    if item.role not in (ImportItem.Role.MASK, ImportItem.Role.PHOTO) or not item.file:
        raise Http404
    return cached_privately(HttpResponse(preview_of(item), content_type="image/jpeg"))


def undo(request: UserRequest, pk: int) -> HttpResponse:
    intake = get_import(request.user, pk)
    if request.method == "POST":
        undo_import(intake=intake, user=request.user)
    if request.method == "POST" or intake.stage in (Import.Stage.UPLOADING, Import.Stage.UNDONE):
        return redirect(intake)
    context = {"dataset": intake.dataset, "intake": intake, "undoing": Undoing(intake), "current_tab": "Import"}
    return render(request, "importing/undo.html", context)


def change_case(request: UserRequest, pk: int) -> HttpResponse:
    case = get_case(request.user, pk, Role.OWNER)
    if request.method != "POST":
        context = {"dataset": case.dataset, "case": case, "run_count": case.run_cases.count(), "current_tab": "Cases"}
        return render(request, "importing/case.html", context)
    if not (photo := request.FILES.get("photo")):
        raise InputError("Choose a photo.")
    Limits.current().check_file(photo.size or 0)
    keep = request.POST.get("masks") == "keep"
    new = replace_photo(case=case, content=photo.read(), filename=photo.name or "", keep_masks=keep, user=request.user)
    messages.success(request, f"{new.name} has its new photo.")
    return redirect("review:case", new.pk)


@require_POST
def remove_case(request: UserRequest, pk: int) -> HttpResponse:
    case = get_case(request.user, pk, Role.OWNER)
    delete_case(case=case, user=request.user)
    messages.success(request, f"{case.name} is deleted, with its files.")
    return redirect(case.dataset)

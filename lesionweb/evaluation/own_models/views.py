from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.cache import patch_cache_control
from django.views.decorators.http import require_POST

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_dataset
from lesionweb.datasets.models import Role
from lesionweb.evaluation.configurations.parameters import parameter_fields, submitted_changes
from lesionweb.evaluation.models import ModelFile
from lesionweb.evaluation.own_models import previews, services
from lesionweb.web.server import PHOTO_SLOTS
from segmentation.errors import InputError
from segmentation.io.limits import Limits
from segmentation.methods.base import Params

PREVIEW_SECONDS = 300
"""The browser keeps a preview this long, so a change of choice runs the model only on what is new."""


def models(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_dataset(request.user, pk, Role.EDITOR)
    if request.method == "POST":
        if not (upload := request.FILES.get("file")):
            raise InputError("Choose an ONNX file.")
        with PHOTO_SLOTS:
            stored = services.store_model(
                dataset=dataset,
                name=request.POST.get("name", ""),
                file=upload.open(),
                filename=upload.name or "",
                size=upload.size or 0,
                user=request.user,
            )
        return redirect(stored)
    rows = dataset.model_files.select_related("created_by").order_by("-pk")
    versions: dict[tuple[str, str], list[int]] = {}
    for key, name, revision in dataset.configurations.order_by("pk").values_list("method", "name", "revision"):
        versions.setdefault((key, name), []).append(revision)
    context = {
        "dataset": dataset,
        "rows": [(row, versions.get((row.key, row.name))) for row in rows],
        "names": sorted({row.name for row in rows}),
        "limits": Limits.current(),
        "current_tab": "Import",
    }
    return render(request, "models/list.html", context)


def model(request: UserRequest, pk: int) -> HttpResponse:
    row = services.get_model_file(request.user, pk)
    if request.method == "POST":
        with PHOTO_SLOTS:
            saved = services.declare(model_file=row, declared=_sent(request.POST), user=request.user)
        messages.success(request, f"{saved.name} is now a method, at version {saved.revision}.")
        return redirect(reverse("evaluation:new_run", args=[row.dataset_id], query={"method": saved.name}))
    method, error = row.method(), None
    try:
        params = method.params(_sent(request.GET) or _earlier(row, method.defaults))
    except InputError as refusal:
        params, error = method.defaults, refusal
    fields = parameter_fields(method, params.model_dump(), "param.")
    context = {
        "dataset": row.dataset,
        "row": row,
        "method": method,
        "error": error,
        "versions": services.versions_of(row),
        "cases": previews.preview_cases(row.dataset),
        "groups": _groups(row, params),
        "fields": [field for field in fields if field.name.removeprefix("param.") not in previews.CHOICES],
        "current_tab": "Import",
    }
    return render(request, "models/model.html", context)


def preview(request: UserRequest, pk: int) -> HttpResponse:
    row = services.get_model_file(request.user, pk)
    method, shown = row.method(), []
    try:
        for case in previews.preview_cases(row.dataset):
            with PHOTO_SLOTS:
                shown.append(previews.preview(case, method, method.params(_sent(request.GET))))
    except InputError as error:
        return render(request, "models/model.html#preview", {"error": error})
    response = render(request, "models/model.html#preview", {"shown": shown, "jaccard": previews.mean_jaccard(shown)})
    patch_cache_control(response, private=True, max_age=PREVIEW_SECONDS)
    return response


@require_POST
def delete(request: UserRequest, pk: int) -> HttpResponse:
    row = services.get_model_file(request.user, pk)
    services.delete_model(model_file=row, user=request.user)
    messages.success(request, f"Deleted {row.filename}. Finished runs keep their results.")
    return redirect("evaluation:models", row.dataset_id)


def _sent(form: QueryDict) -> dict[str, str]:
    return submitted_changes(form, "param.")


def _earlier(row: ModelFile, defaults: Params) -> dict[str, object]:
    """Start from what was last declared for this file or, failing that, for its name: retraining changes none of it."""
    if own := services.versions_of(row).first():
        return dict(own.params)
    namesake = (
        row.dataset.configurations.filter(name=row.name, method__in=ModelFile.objects.values("key"))
        .order_by("pk")
        .last()
    )
    carried = type(defaults).model_fields.keys() - {"threshold", "output"}
    return {name: value for name, value in namesake.params.items() if name in carried} if namesake else {}


def _groups(row: ModelFile, params: Params) -> list[dict[str, Any]]:
    address = reverse("evaluation:model_preview", args=[row.pk])
    return [
        {
            "field": field,
            "heading": previews.CHOICES[field][0],
            "choices": [
                {
                    "value": value,
                    "label": previews.CHOICES[field][1][value],
                    "chosen": other == params,
                    "preview": f"{address}?{urlencode({f'param.{name}': each for name, each in other})}",
                }
                for value, other in others.items()
            ],
        }
        for field, others in previews.alternatives(params).items()
    ]

"""See a method think: its stages on one case, redrawn as its parameters change. Nothing is stored."""

import base64
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_case
from lesionweb.datasets.cases.photos import case_photo
from lesionweb.datasets.models import Case, Role
from lesionweb.evaluation.configurations.parameters import parameter_fields, submitted_changes
from lesionweb.evaluation.configurations.services import key_behind, method_named, save_settings, saved_settings
from lesionweb.evaluation.configurations.train_overlap import identities, was_fitted_on
from lesionweb.evaluation.runs.services import start_run
from lesionweb.web.server import PHOTO_SLOTS
from segmentation.arrays import Pixels
from segmentation.errors import InputError
from segmentation.io.pictures import encode_jpeg
from segmentation.methods import DEFAULT_METHOD, get_method, method_keys
from segmentation.methods.base import Method, Params, Stage
from segmentation.metrics.table import METRICS
from segmentation.outlines import trace
from segmentation.scoring import measure
from segmentation.segmenting import apply_method


def stages(request: UserRequest, pk: int) -> HttpResponse:
    case, key = get_case(request.user, pk), request.GET.get("method", DEFAULT_METHOD)
    method, changes = method_named(key, request.user, case.dataset), submitted_changes(request.GET, "param.")
    context: dict[str, Any] = {"case": case, "key": key, "method": method}
    try:
        context |= _think(case, method, method.params(changes))
    except InputError as error:
        context["error"] = error
    if request.headers.get("HX-Target") == "stages":
        return render(request, "evaluation/stages.html#stages", context)
    context |= {
        "methods": [(each, get_method(each).label) for each in method_keys()]
        + [(each.name, each.label) for each in saved_settings(request.user, case.dataset)],
        "fields": parameter_fields(method, changes, "param."),
    }
    return render(request, "evaluation/stages.html", context)


@require_POST
def run_settings(request: UserRequest, pk: int) -> HttpResponse:
    case = get_case(request.user, pk, Role.EDITOR)
    start = request.POST.get("method", DEFAULT_METHOD)
    method = method_named(start, request.user, case.dataset)
    configuration = save_settings(
        key_behind(start, request.user, case.dataset),
        method.params(submitted_changes(request.POST, "param.")).model_dump(),
        name=request.POST.get("name", ""),
        user=request.user,
        dataset=case.dataset,
        # Whoever chose these settings was looking at this case's score.
        fitted_on=method.fitted_on.union(identities(case) if case.reference else ()),
    )
    return redirect(start_run(dataset=case.dataset, configurations=[configuration], user=request.user))


def _think(case: Case, method: Method, params: Params) -> dict[str, Any]:
    with PHOTO_SLOTS:
        found = apply_method(case_photo(case), method, params)
        values = measure(case.reference.read(), found.mask) if case.reference else {}
        return {
            "stages": [show_stage(stage) for stage in found.stages],
            "prediction": {
                "outline": trace(found.mask),
                "confidence": found.confidence,
                "others": found.others,
                "reason": found.reason,
            },
            "scores": [(metric, metric.format(values[key])) for key, metric in METRICS.items() if values],
            "fitted": was_fitted_on(method.fitted_on, case),
        }


LABEL_COLOURS = np.array(
    [(37, 52, 148), (65, 182, 196), (255, 243, 176), (230, 126, 34), (120, 81, 169), (90, 90, 90)], np.uint8
)


@dataclass(frozen=True)
class ShownStage:
    """A picture's address, or a histogram's path and marks in a view box of `0 0 1 1`."""

    name: str
    picture: str = ""
    path: str = ""
    marks: tuple[float, ...] = ()


def show_stage(stage: Stage) -> ShownStage:
    values = np.nan_to_num(stage.values)
    if stage.kind == "histogram":
        tops = 1 - 0.95 * values / (values.max() or 1)
        steps = "".join(f"V{top:.3f}H{(index + 1) / len(tops):.4f}" for index, top in enumerate(tops))
        return ShownStage(stage.name, path=f"M0 1{steps}V1Z", marks=stage.marks)
    if stage.kind == "labels":
        values = LABEL_COLOURS[values.astype(int) % len(LABEL_COLOURS)]
    elif values.dtype != np.uint8:
        low, high = min(0.0, float(values.min())), max(1.0, float(values.max()))
        values = ((values - low) * (255 / (high - low))).astype(np.uint8)
    return ShownStage(stage.name, data_url(values if values.ndim == 3 else cv2.cvtColor(values, cv2.COLOR_GRAY2RGB)))


def data_url(pixels: Pixels) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(encode_jpeg(pixels)).decode()}"

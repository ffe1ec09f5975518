"""See a method think: its stages on one case, redrawn as its parameters change. Nothing is stored."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_case
from lesionweb.datasets.cases import case_photo
from lesionweb.datasets.models import Case, Role
from lesionweb.evaluation.configurations import key_behind, method_named, save_settings, saved_settings
from lesionweb.evaluation.fitting import identities, was_fitted_on
from lesionweb.evaluation.parameters import parameter_fields, submitted_changes
from lesionweb.evaluation.runs import start_run
from lesionweb.evaluation.stage_pictures import show_stage
from lesionweb.evaluation.turns import a_turn
from segmentation.errors import InputError
from segmentation.methods import DEFAULT_METHOD, get_method, method_keys
from segmentation.methods.base import Method, Params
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
    with a_turn():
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

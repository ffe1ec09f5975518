"""Tune a method with a button, and see what was found."""

from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_dataset, get_row
from lesionweb.datasets.cases.facets import facets_in
from lesionweb.datasets.cases.filters import CaseFilter, tags_in
from lesionweb.datasets.models import Role
from lesionweb.evaluation.configurations.services import saved_settings, settings_of
from lesionweb.evaluation.models import Configuration, Tuning
from lesionweb.evaluation.tuning.job import MOST_TRIALS, TRIALS, findings, start_tuning
from lesionweb.jobs.control import cancel_job
from lesionweb.web.responses import download
from segmentation.errors import InputError
from segmentation.methods import DEFAULT_METHOD, get_method, method_keys
from segmentation.settings import SUFFIX


def tune(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_dataset(request.user, pk, Role.EDITOR if request.method == "POST" else Role.VIEWER)
    case_filter = CaseFilter.from_query(request.GET)
    if request.method == "POST":
        form = request.POST
        if not (trials := form.get("trials", str(TRIALS))).isdecimal():
            raise InputError("Type the number of trials as a whole number.")
        key, name = form.get("method", DEFAULT_METHOD), form.get("name", "").strip()
        return redirect(
            start_tuning(
                dataset=dataset,
                start=key,
                name=name,
                case_filter=case_filter,
                trials=int(trials[:9]),
                user=request.user,
            )
        )
    methods = ((key, get_method(key)) for key in method_keys())
    saved = dataset.configurations.exclude(method="").defer("fitted_on").order_by("name", "-revision", "pk")
    tunings = dataset.tunings.select_related("job", "created_by", "configuration")
    context = {
        "dataset": dataset,
        "methods": [(key, method.label) for key, method in methods if type(method.defaults).model_fields]
        + [(each.name, each.label) for each in saved_settings(request.user, dataset)],
        "chosen": request.GET.get("method", DEFAULT_METHOD),
        "case_filter": case_filter,
        "facets": facets_in(dataset).items(),
        "tags": tags_in(dataset),
        "case_count": case_filter.apply(dataset.cases.exclude(reference=None)).count(),
        "trials": TRIALS,
        "most_trials": MOST_TRIALS,
        "saved": {each.address: each for each in saved}.values(),
        "tunings": tunings.defer("fitted_on", "configuration__fitted_on").order_by("-pk")[:20],
        "current_tab": "Runs",
    }
    return render(request, "evaluation/tune.html", context)


def tuning(request: UserRequest, pk: int) -> HttpResponse:
    shown = get_row(request.user, Tuning.objects.all(), pk)
    context = {"dataset": shown.dataset, "tuning": shown, "current_tab": "Runs"}
    if shown.params is not None:
        changes = [(name, shown.start.get(name), value) for name, value in shown.params.items()]
        context |= {"findings": findings(shown), "changes": [each for each in changes if each[1] != each[2]]}
    return render(request, "evaluation/tuning.html", context)


@require_POST
def cancel(request: UserRequest, pk: int) -> HttpResponse:
    cancelled = get_row(request.user, Tuning.objects.all(), pk, Role.EDITOR)
    if cancelled.job:
        cancel_job(cancelled.job)
    return redirect(cancelled)


def settings_file(request: UserRequest, pk: int) -> HttpResponseBase:
    saved = get_row(request.user, Configuration.objects.filter(dataset__isnull=False), pk)
    if saved.uploaded:
        raise Http404
    return download(settings_of(saved).encode(), f"{saved.name}{SUFFIX}", "application/json")

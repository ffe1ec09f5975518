from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_dataset, get_row
from lesionweb.datasets.cases.facets import facets_in
from lesionweb.datasets.cases.filters import CaseFilter
from lesionweb.datasets.models import Reference, Role
from lesionweb.evaluation.configurations.ablations import resolve_variant
from lesionweb.evaluation.configurations.parameters import parameter_fields, submitted_changes
from lesionweb.evaluation.configurations.services import saved_configurations
from lesionweb.evaluation.models import Prediction
from lesionweb.evaluation.runs.services import cancel_run, cases_of, get_run, rename_run, repeat_run, start_run
from lesionweb.web.responses import stored_file
from segmentation.errors import InputError
from segmentation.methods import DEFAULT_METHOD, get_method, method_keys


def runs(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_dataset(request.user, pk)
    rows = dataset.runs.select_related("created_by", "job").defer("facets").order_by("-pk")
    page = Paginator(rows, 50).get_page(request.GET.get("page"))
    return render(request, "evaluation/runs.html", {"dataset": dataset, "page": page})


def new_run(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_dataset(request.user, pk, Role.EDITOR)
    form: QueryDict = request.POST if request.method == "POST" else request.GET
    # "Add methods": an earlier run's own configurations, at their own versions, on its own cases.
    earlier = get_object_or_404(dataset.runs, pk=add_to) if (add_to := form.get("add_to", "")).isdecimal() else None
    if earlier and list(form) == ["add_to"]:
        form = QueryDict(earlier.selection, mutable=True)
        form["rater"] = earlier.rater
        form.setlist("kept", [str(each.pk) for each in earlier.configurations])
    kept = [each for each in earlier.configurations if str(each.pk) in form.getlist("kept")] if earlier else []
    case_filter, chosen, error = CaseFilter.from_query(form), form.getlist("method"), None
    variants = [line.strip() for line in form.get("variants", "").splitlines() if line.strip()]
    cases = case_filter.apply(cases_of(earlier) if earlier else dataset.cases.all())
    counts = {"case_count": cases.count(), "unscored_count": cases.filter(reference=None).count()}
    if request.headers.get("HX-Target") == "case-count":
        return render(request, "evaluation/new_run.html#case-count", counts)
    if request.method == "POST":
        try:
            run = start_run(
                dataset=dataset,
                configurations=kept
                + [
                    configuration
                    for name in (*chosen, *variants)
                    for configuration in resolve_variant(
                        name, dataset, request.user, submitted_changes(form, f"{name}.")
                    )
                ],
                case_filter=case_filter,
                rater=form.get("rater", ""),
                name=form.get("name", ""),
                within=earlier,
                user=request.user,
            )
            return redirect(run)
        except InputError as refusal:
            error = refusal
    methods = [(key, get_method(key)) for key in method_keys()]
    raters = Reference.objects.filter(case__dataset=dataset).exclude(rater="").order_by("rater")
    context = {
        "dataset": dataset,
        "methods": [(key, m, parameter_fields(m, submitted_changes(form, f"{key}."), f"{key}.")) for key, m in methods],
        "saved": saved_configurations(dataset, request.user).items(),
        "chosen": chosen if chosen or variants or earlier or error else [DEFAULT_METHOD],
        "facets": facets_in(dataset).items(),
        "case_filter": case_filter,
        "raters": raters.values_list("rater", flat=True).distinct(),
        "form": form,
        "earlier": earlier,
        "kept": kept,
        "error": error,
        "current_tab": "Runs",
    }
    return render(request, "evaluation/new_run.html", context | counts, status=400 if error else 200)


def run(request: UserRequest, pk: int) -> HttpResponse:
    return redirect("review:gallery", get_run(request.user, pk).pk)


@require_POST
def cancel(request: UserRequest, pk: int) -> HttpResponse:
    cancelled = get_run(request.user, pk, Role.EDITOR)
    cancel_run(cancelled)
    return redirect(cancelled)


@require_POST
def repeat(request: UserRequest, pk: int) -> HttpResponse:
    return redirect(repeat_run(get_run(request.user, pk, Role.EDITOR), user=request.user))


@require_POST
def rename(request: UserRequest, pk: int) -> HttpResponse:
    renamed = get_run(request.user, pk, Role.EDITOR)
    rename_run(renamed, request.POST.get("name", ""))
    page = request.headers.get("Referer", "")
    return redirect(page if url_has_allowed_host_and_scheme(page, request.get_host()) else renamed)


def prediction_mask(request: UserRequest, pk: int) -> HttpResponseBase:
    return stored_file(get_row(request.user, Prediction.objects.all(), pk, via="case__dataset").mask, "image/png")

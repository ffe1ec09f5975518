from django.http import Http404, HttpResponseBase
from django.shortcuts import render

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_dataset
from lesionweb.datasets.activity import record
from lesionweb.datasets.filters import CaseFilter, facets_of
from lesionweb.datasets.responses import download
from lesionweb.evaluation.forms import CropForm
from lesionweb.evaluation.lesions import coco_json, crops_zip, measurements_csv, predictions_of, references_of
from lesionweb.evaluation.models import Run


def lesions(request: UserRequest, pk: int) -> HttpResponseBase:
    """Download crops, polygons or measurements of the references, or of one method in one run."""
    dataset, query = get_dataset(request.user, pk), request.GET
    case_filter, kind = CaseFilter.from_query(query), query.get("download")
    runs = dataset.runs.defer("facets").order_by("-pk")
    run: Run | None = None
    if query.get("run"):
        run = runs.filter(pk=query["run"]).first() if str(query["run"]).isdecimal() else None
        if run is None:
            raise Http404
    configurations = run.configurations if run else []
    chosen = next((each for each in configurations if str(each.pk) == query.get("configuration")), None)
    chosen = chosen or next(iter(configurations), None)

    if kind not in {"crops", "coco", "measurements"}:
        context = {
            "dataset": dataset,
            "runs": runs[:100],
            "source_run": run,
            "configurations": configurations,
            "chosen": chosen,
            "case_filter": case_filter,
            "facets": run.facets if run else facets_of(dataset.cases.all()).items(),
            "crop_form": CropForm(),
            "current_tab": "Export",
        }
        return render(request, "evaluation/lesions.html", context)

    if run and chosen:
        source, outlines = str(chosen), predictions_of(run.results.filter(configuration=chosen), case_filter)
    else:
        source, outlines = "references", references_of(dataset, case_filter)
    name = f"{dataset} {source}"
    record(request.user, dataset, "exported", f"{kind} of {source}, {case_filter}")
    if kind == "crops":
        return download(crops_zip(outlines, **CropForm(query).options()), f"{name} crops.zip", "application/zip")
    if kind == "coco":
        return download(coco_json(outlines, name), f"{name} coco.json", "application/json")
    return download(measurements_csv(outlines, dataset), f"{name} measurements.csv", "text/csv; charset=utf-8")

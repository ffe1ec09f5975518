from django.db.models import Count, Q
from django.http import HttpResponseBase
from django.shortcuts import render

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_dataset
from lesionweb.datasets.activity import record
from lesionweb.datasets.filters import CaseFilter, tags_in
from lesionweb.datasets.responses import download
from lesionweb.review.export import export_dataset
from lesionweb.review.views.lists import dataset_facets


def export(request: UserRequest, pk: int) -> HttpResponseBase:
    dataset, case_filter = get_dataset(request.user, pk), CaseFilter.from_query(request.GET)
    if (wanted := request.GET.get("download")) in {"all", "masks"}:
        record(
            request.user, dataset, "exported", f"{'photos and masks' if wanted == 'all' else 'masks'}, {case_filter}"
        )
        name = f"{dataset}.zip" if wanted == "all" else f"{dataset} masks.zip"
        return download(export_dataset(dataset, case_filter, photos=wanted == "all"), name, "application/zip")
    counts = case_filter.apply(dataset.cases.all()).aggregate(
        case_count=Count("pk"),
        mask_count=Count("reference"),
        derived_count=Count("pk", filter=Q(reference__derived_from__gt="")),
    )
    context = {
        "dataset": dataset,
        "case_filter": case_filter,
        "facets": dataset_facets(dataset).items(),
        "tags": tags_in(dataset),
    }
    return render(request, "review/export.html", context | counts)

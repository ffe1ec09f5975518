from django.db.models import Count, Q
from django.http import HttpResponseBase
from django.shortcuts import render

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_dataset, require
from lesionweb.datasets.activity import record
from lesionweb.datasets.filters import CaseFilter, tags_in
from lesionweb.datasets.models import Role
from lesionweb.datasets.responses import download
from lesionweb.review.export import export_dataset
from lesionweb.review.views.lists import dataset_facets

DOWNLOADS = {"all": "photos and masks", "masks": "masks", "originals": "original photos and masks"}


def export(request: UserRequest, pk: int) -> HttpResponseBase:
    dataset, case_filter = get_dataset(request.user, pk), CaseFilter.from_query(request.GET)
    if (wanted := request.GET.get("download")) in DOWNLOADS:
        if wanted == "originals":
            require(request.user, dataset, Role.OWNER)
        record(request.user, dataset, "exported", f"{DOWNLOADS[wanted]}, {case_filter}")
        content = export_dataset(dataset, case_filter, photos=wanted != "masks", originals=wanted == "originals")
        return download(content, f"{dataset}.zip" if wanted == "all" else f"{dataset} {wanted}.zip", "application/zip")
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

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_dataset
from lesionweb.datasets.activity import record
from lesionweb.datasets.cases.facets import facets_in
from lesionweb.datasets.cases.filters import tags_in
from lesionweb.datasets.cases.privacy import Privacy, choose_private
from lesionweb.datasets.models import Role
from lesionweb.exports.choices import FORMATS, Export, methods_of
from lesionweb.exports.making import offer_export
from segmentation.errors import InputError

DOWNLOADS = {"all": "stripped", "masks": "none", "originals": "originals"}


def export(request: UserRequest, pk: int) -> HttpResponseBase:
    dataset, query = get_dataset(request.user, pk), request.GET.copy()
    if "download" in query:
        if query["download"] not in DOWNLOADS:
            raise InputError(f"download: choose from {', '.join(DOWNLOADS)}.")
        query["photos"] = DOWNLOADS[str(query["download"])]
        return offer_export(request, Export.from_query(dataset, query))
    chosen, privacy = Export.from_query(dataset, query), Privacy.towards(request.user, dataset)
    privacy.check(chosen.case_filter.by_attribute)
    context = {
        "dataset": dataset,
        "export": chosen,
        "case_filter": chosen.case_filter,
        "filter_fields": list(QueryDict(chosen.case_filter.query).lists()),
        "facets": privacy.public(facets_in(dataset)).items(),
        "tags": tags_in(dataset),
        "methods": methods_of(dataset),
        "formats": FORMATS,
        "case_count": chosen.cases.count(),
        "mask_count": chosen.masks.count(),
        "derived_count": 0 if chosen.configuration else chosen.cases.filter(reference__derived_from__gt="").count(),
    }
    return render(request, "exports/export.html", context)


def private_attributes(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_dataset(request.user, pk, Role.OWNER)
    examples: dict[str, str] = {}
    for attributes in dataset.cases.values_list("attributes", flat=True).iterator():
        examples = attributes | examples
    if request.method == "POST":
        # Only those that the form showed: one that has arrived since was not unticked by anyone.
        ticked, shown = request.POST.getlist("private"), examples.keys() & request.POST.getlist("shown")
        choose_private(dataset=dataset, choices={name: name in ticked for name in shown})
        record(request.user, dataset, "made private", ", ".join(sorted(shown & set(ticked))) or "no attribute")
        messages.success(request, "Saved.")
        return redirect("exports:private_attributes", pk)
    privacy = Privacy.of(dataset)
    rows = [(name, example, privacy.hides(name)) for name, example in sorted(examples.items())]
    return render(request, "exports/private.html", {"dataset": dataset, "rows": rows, "current_tab": "Export"})

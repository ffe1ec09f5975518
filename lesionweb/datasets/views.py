from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import datasets_for, get_blind_case, get_case, get_dataset, get_row
from lesionweb.datasets.demo import create_demo
from lesionweb.datasets.models import Dataset, Reference, Role
from lesionweb.datasets.services import checked_name, create_dataset
from lesionweb.web.responses import stored_file


def home(request: UserRequest) -> HttpResponse:
    cards = [
        (
            each,
            each.cases.aggregate(cases=Count("*"), references=Count("reference")),
            each.cases.order_by("blind_id").values_list("blind_id", flat=True)[:4],
        )
        for each in datasets_for(request.user, Role.BLIND_RATER).order_by("-created_at")
    ]
    return render(request, "datasets/home.html", {"cards": cards})


@require_POST
def create(request: UserRequest) -> HttpResponse:
    dataset = create_dataset(name=request.POST.get("name", ""), owner=request.user)
    return redirect("importing:upload", dataset.pk)


@require_POST
def demo(request: UserRequest) -> HttpResponse:
    return redirect(create_demo(owner=request.user))


def edit(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_dataset(request.user, pk, Role.OWNER)
    form = DatasetForm(request.POST or None, instance=get_dataset(request.user, pk))
    if form.is_valid():
        form.instance.name = checked_name(form.instance.name, request.user, dataset)
        form.save()
        messages.success(request, "Saved.")
        return redirect("datasets:edit", pk)
    return render(request, "datasets/edit.html", {"dataset": dataset, "form": form})


def thumbnail(request: UserRequest, pk: int) -> HttpResponseBase:
    return stored_file(get_case(request.user, pk).thumbnail, "image/jpeg")


def blind_thumbnail(request: UserRequest, blind_id: UUID) -> HttpResponseBase:
    return stored_file(get_blind_case(request.user, blind_id).thumbnail, "image/jpeg")


def reference_mask(request: UserRequest, pk: int) -> HttpResponseBase:
    return stored_file(get_row(request.user, Reference.objects.all(), pk, via="case__dataset").mask, "image/png")


class DatasetForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Dataset
        fields = ["name", "source", "licence", "mm_per_pixel"]

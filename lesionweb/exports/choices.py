"""What an export can be asked for. The command, the page and the API all ask through `Export.from_query`."""

from dataclasses import dataclass
from typing import Any, Self

from django import forms
from django.db.models import Q, QuerySet
from django.http import QueryDict

from lesionweb.datasets.cases.filters import CaseFilter
from lesionweb.datasets.models import Case, Dataset
from lesionweb.evaluation.models import Configuration
from segmentation.errors import InputError


@dataclass(frozen=True)
class Format:
    title: str
    holds: str


FORMATS = {
    "isic": Format("ISIC", "Photos, PNG masks and tables, with every revision. Importing it gives the same dataset."),
    "coco": Format("COCO", "Exact polygons, a file for each split. For Detectron2, MMDetection and torchvision."),
    "yolo": Format("YOLO", "Polygons and data.yaml, ready for Ultralytics' segmentation models."),
    "nnunet": Format("nnU-Net", "A raw dataset of PNGs, with dataset.json and the validation split."),
    "cvat": Format("CVAT", "Brush masks in CVAT for images 1.1, to import as a project."),
    "label-studio": Format("Label Studio", "Tasks with brush masks, and their labeling configuration."),
    "labelme": Format("LabelMe", "Polygons with few enough corners to edit, beside each photo."),
    "crops": Format("Crops", "Each lesion at full resolution, as PNG."),
    "measurements": Format("Measurements", "Size, shape and colour of each lesion, with its case's attributes."),
}
PHOTOS = ("stripped", "none", "originals")
DEFAULT_MARGIN = 10


class OptionsForm(forms.Form):
    format = forms.ChoiceField(choices=[(key, key) for key in FORMATS], required=False)
    photos = forms.ChoiceField(choices=[(key, key) for key in PHOTOS], required=False)
    margin = forms.IntegerField(min_value=0, max_value=500, required=False)
    background = forms.ChoiceField(choices=[(key, key) for key in ("kept", "blank")], required=False)
    method = forms.CharField(required=False)
    configuration = forms.IntegerField(required=False)
    zipped = forms.BooleanField(required=False)


@dataclass(frozen=True)
class Export:
    dataset: Dataset
    case_filter: CaseFilter
    configuration: Configuration | None
    """Whose masks; the references in force if nobody's."""
    format: str
    photos: str
    margin: int
    background: str
    zipped: bool
    """Measurements are a bare table unless asked for in a zip, as every other format is."""

    @classmethod
    def from_query(cls, dataset: Dataset, query: QueryDict) -> Self:
        form = OptionsForm(query)
        if not form.is_valid():
            name = next(iter(form.errors))
            choices = ", ".join(key for key, _ in getattr(form.fields[name], "choices", ()))
            raise InputError(f"{name}: {f'choose from {choices}.' if choices else form.errors[name][0]}")
        given = form.cleaned_data
        kind, photos = given["format"] or "isic", given["photos"] or "stripped"
        if photos == "originals" and kind != "isic":
            raise InputError("Original photos come only in the format isic.")
        return cls(
            dataset,
            CaseFilter.from_query(query),
            _configuration(dataset, given["configuration"], given["method"]),
            kind,
            photos,
            DEFAULT_MARGIN if given["margin"] is None else given["margin"],
            given["background"] or "kept",
            given["zipped"] or kind != "measurements",
        )

    @property
    def arguments(self) -> dict[str, Any]:
        """What a worker needs to make the same export."""
        query = QueryDict(self.case_filter.query, mutable=True)
        for name in ("format", "photos", "margin", "background", "zipped"):
            query[name] = str(getattr(self, name))
        if self.configuration:
            query["configuration"] = str(self.configuration.pk)
        return {"dataset": self.dataset.pk, "query": query.urlencode()}

    @property
    def cases(self) -> QuerySet[Case]:
        return self.case_filter.apply(self.dataset.cases.all())

    @property
    def masks(self) -> QuerySet[Any]:
        if self.configuration:
            return self.configuration.predictions.filter(case__in=self.cases)
        return self.cases.filter(reference__isnull=False)

    @property
    def file_name(self) -> str:
        words = [self.dataset, self.configuration, self.format != "isic" and self.format]
        words += [self.photos == "none" and "masks", self.photos == "originals" and "originals"]
        return " ".join(map(str, filter(None, words))) + (".zip" if self.zipped else ".csv")

    def __str__(self) -> str:
        photos = {"none": " without photos", "originals": " with the original photos"}.get(self.photos, "")
        return f"{self.format} of {self.configuration or 'the references'}{photos}, {self.case_filter}"


def methods_of(dataset: Dataset) -> QuerySet[Configuration]:
    """Return what has been run on a dataset or uploaded to it, newest first."""
    ran = Q(pk__in=dataset.runs.values("slots__configuration"))
    found = Configuration.objects.filter(ran | Q(dataset=dataset, method=""), ready=True)
    return found.defer("fitted_on").order_by("-pk")


def _configuration(dataset: Dataset, pk: int | None, name: str) -> Configuration | None:
    if pk is None and not name:
        return None
    methods = list(methods_of(dataset))
    names = {f"{each.name} ({each.replicate})" if each.replicate else each.name: each for each in reversed(methods)}
    if found := next((each for each in methods if each.pk == pk), None) or names.get(name):
        return found
    choices = f"Choose from: {', '.join(names)}." if names else "Run a method first, or import its predictions."
    raise InputError(f"{dataset} has no results of {repr(name) if name else 'that method'}. {choices}")

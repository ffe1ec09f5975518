"""Try a model on a few cases under each declaration, so that a wrong one is seen before a run."""

from dataclasses import dataclass
from statistics import fmean

from lesionweb.datasets.cases.filters import CaseFilter
from lesionweb.datasets.cases.photos import case_photo
from lesionweb.datasets.models import Case, Dataset
from segmentation.methods.base import Method, Params
from segmentation.outlines import Outline, trace
from segmentation.results.attributes import Condition
from segmentation.scoring import measure
from segmentation.segmenting import apply_method

CASES_SHOWN = 3

CHOICES: dict[str, tuple[str, dict[object, str]]] = {
    "input": (
        "Range of values",
        {"0-1": "0 to 1", "0-255": "0 to 255", "imagenet": "ImageNet's mean and SD", "centred": "−1 to 1"},
    ),
    "channels": ("Order of colours", {"rgb": "RGB", "bgr": "BGR, as OpenCV reads"}),
    "fit": (
        "Fitting the photo's shape",
        {"squeeze": "Squeezed", "pad": "Padded on both sides", "pad-corner": "Padded right or below"},
    ),
    "lesion_channel": ("The lesion's output channel", {1: "The second", 0: "The first"}),
}
"""The declarations that can ruin an outline, each with its heading and its choices' labels."""


@dataclass(frozen=True)
class Preview:
    case: Case
    outline: Outline
    jaccard: float | None


def preview_cases(dataset: Dataset) -> list[Case]:
    """Prefer cases with a reference, and spare the test split: what a choice was made on is no fair test."""
    cases = dataset.cases.select_related("reference").order_by("sha256")
    spared = cases.exclude(pk__in=CaseFilter([Condition("split", "test")]).apply(cases).values("pk"))
    for chosen in (spared.exclude(reference=None), cases.exclude(reference=None)):
        if found := list(chosen[:CASES_SHOWN]):
            return found
    return list(cases[:CASES_SHOWN])


def preview(case: Case, method: Method, params: Params) -> Preview:
    mask = apply_method(case_photo(case), method, params).mask
    return Preview(case, trace(mask), measure(case.reference.read(), mask)["jaccard"] if case.reference else None)


def mean_jaccard(previews: list[Preview]) -> float | None:
    scores = [each.jaccard for each in previews if each.jaccard is not None]
    return fmean(scores) if scores else None


def alternatives(params: Params) -> dict[str, dict[object, Params]]:
    """Return, for each of `CHOICES` that the model has, the parameters with that one set to each of its values."""
    return {
        field: {value: params.model_copy(update={field: value}) for value in labels}
        for field, (_, labels) in CHOICES.items()
        if hasattr(params, field)
    }

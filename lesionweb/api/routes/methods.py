import json
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any, Literal

from django.http import HttpResponseBase
from ninja import Field, File, Form, Router, Schema, UploadedFile

from lesionweb.accounts.models import UserRequest
from lesionweb.evaluation.configurations.services import method_named
from lesionweb.evaluation.outlining.refiners import sent_clicks
from lesionweb.web.responses import download
from lesionweb.web.server import PHOTO_SLOTS
from segmentation.clicks.refining import Refiner, read_start
from segmentation.errors import InputError
from segmentation.io.masks import encode_mask
from segmentation.io.pictures import read_photo
from segmentation.methods import DEFAULT_METHOD, get_method, method_keys
from segmentation.metrics.table import METRICS
from segmentation.outlines import trace
from segmentation.photo import Photo
from segmentation.segmenting import Outcome, apply_method

router = Router(tags=["Methods"])


class Method(Schema):
    key: str
    label: str
    description: str
    version: str
    defaults: dict[str, Any]
    parameters: dict[str, Any] = Field(description="A JSON Schema for each parameter.")


class Metric(Schema):
    key: str
    label: str
    definition: str
    unit: str
    higher_is_better: bool


class Segmenting(Schema):
    method: str = Field(DEFAULT_METHOD, description="A key, or the name of saved settings.")
    params: str = Field("{}", description="A JSON object of changes to the method's defaults.")
    format: Literal["png", "json"] = "png"
    lesion: int = Field(1, ge=1, description="Which lesion to outline: 1, or a `number` from an answer's `others`.")


class Refining(Segmenting):
    clicks: str = Field(
        description="A JSON list of [x, y, is_lesion], in the upright photo's pixels. null marks a point of the border."
    )


class OtherLesion(Schema):
    number: int = Field(description="Send it as `lesion` to have this one outlined.")
    area: int = Field(description="In pixels, roughly.")
    confidence: float | None
    outline: list[list[float]]


class Outline(Schema):
    width: int
    height: int
    area: int = Field(description="In pixels; 0 if no lesion was found.")
    confidence: float | None = Field(description="The Jaccard that the method expects of itself, if it can tell.")
    outline: list[list[float]] = Field(description="Rings of x, y, x, y…, as fractions of the width and height.")
    reason: str = Field(description="Why the outline is empty, such as that the picture is not of skin; else blank.")
    others: list[OtherLesion] = Field(description="The other lesions that the method found in the photo.")


@router.get("/methods", response=list[Method])
def list_methods(request: UserRequest) -> list[Method]:
    return [
        Method(
            key=key,
            label=method.label,
            description=method.description,
            version=method.version,
            defaults=method.defaults.model_dump(mode="json"),
            parameters=method.defaults.model_json_schema()["properties"],
        )
        for key in method_keys()
        for method in [get_method(key)]
    ]


@router.get("/metrics", response=list[Metric])
def list_metrics(request: UserRequest) -> object:
    return list(METRICS.values())


@router.post("/segment", response=Outline)
def segment_photo(
    request: UserRequest, photo: File[UploadedFile], asked: Form[Segmenting]
) -> HttpResponseBase | Outline:
    """Answer with the mask as a PNG, lesion white, at the photo's size, or with its outline. Nothing is stored."""
    with PHOTO_SLOTS:
        return _answer(_outline(request, read_photo(photo), asked), photo, asked)


@router.post("/refine", response=Outline)
def refine_outline(
    request: UserRequest, photo: File[UploadedFile], asked: Form[Refining], mask: File[UploadedFile | None] = None
) -> HttpResponseBase | Outline:
    """Correct `mask`, or else the method's outline, by clicks. It answers as `segment` does, and stores nothing."""
    with PHOTO_SLOTS:
        picture = read_photo(photo)
        clicks = sent_clicks(asked.clicks, picture.full_shape)
        if mask:
            refiner = Refiner(picture, read_start(mask, picture.full_shape))
        else:
            refiner = Refiner(picture, _outline(request, picture, asked).mask, drawn=False)
        return _answer(Outcome(refiner.after(clicks).to_mask(), None, ()), photo, asked)


def _outline(request: UserRequest, photo: Photo, asked: Segmenting) -> Outcome:

    method = method_named(asked.method, request.user)
    return apply_method(photo, method, method.params(json_object(asked.params)), lesion=asked.lesion)


def _answer(found: Outcome, photo: UploadedFile, asked: Segmenting) -> HttpResponseBase | Outline:

    reason = "" if found.mask.any() else found.reason or "No lesion found"
    if asked.format == "png":
        name = f"{PurePosixPath(photo.name or 'photo').stem}_segmentation.png"
        response = download(encode_mask(found.mask), name, "image/png")
        response["Other-Lesions"] = len(found.others)
        if reason:
            response["Reason"] = reason
        return response
    height, width = found.mask.shape
    return Outline(
        width=width,
        height=height,
        area=int(found.mask.sum()),
        confidence=found.confidence,
        outline=trace(found.mask),
        reason=reason,
        others=[OtherLesion(**asdict(other)) for other in found.others],
    )


def json_object(text: str) -> dict[str, object]:
    try:
        return {**json.loads(text or "{}")}
    except ValueError, TypeError:
        raise InputError('params is a JSON object, such as {"clusters": 3}.') from None

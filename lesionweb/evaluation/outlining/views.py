"""Outline a photo with no dataset. The browser keeps the file and sends it when it is needed; nothing is stored."""

import secrets
from functools import cached_property
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import datasets_for, get_dataset
from lesionweb.datasets.models import Role
from lesionweb.evaluation.configurations.services import method_named, resolve, saved_settings
from lesionweb.evaluation.outlining.keeping import keep_photo
from lesionweb.evaluation.outlining.refiners import remembered, sent_clicks
from lesionweb.evaluation.stages import data_url
from lesionweb.web.responses import download
from lesionweb.web.server import PHOTO_SLOTS
from segmentation.arrays import Mask
from segmentation.clicks.refining import Refiner
from segmentation.errors import InputError
from segmentation.io.limits import MB, Limits
from segmentation.io.masks import encode_mask
from segmentation.io.pictures import encode_jpeg, read_photo, read_pixels
from segmentation.lesions.pictures import crop_lesion, draw_outline, encode_png
from segmentation.methods import DEFAULT_METHOD, get_method, method_keys
from segmentation.outlines import trace
from segmentation.segmenting import apply_method

PREVIEW_SIDE = 1024


def outline(request: UserRequest) -> HttpResponse:
    methods = [(key, get_method(key).label) for key in method_keys()]
    context = {
        "methods": methods + [(each.name, each.label) for each in saved_settings(request.user)],
        "default": DEFAULT_METHOD,
        "datasets": datasets_for(request.user, Role.EDITOR).order_by("name"),
        "crop_form": CropForm(),
        "most_bytes": int(Limits.current().max_file_mb * MB),
    }
    return render(request, "evaluation/outline.html", context)


@require_POST
def outline_photo(request: UserRequest) -> HttpResponseBase:
    """Answer with the outlined photo for the page, or with the `download` asked for."""
    with PHOTO_SLOTS:
        card, wanted = _Card(request), request.POST.get("download")
        stem = PurePosixPath(card.filename).stem
        if wanted == "mask":
            return download(encode_mask(card.mask), f"{stem}_segmentation.png", "image/png")
        if wanted in {"overlay", "crop"}:
            pixels = read_pixels(BytesIO(card.content))
            if wanted == "overlay":
                return download(encode_jpeg(draw_outline(pixels, card.mask), 92), f"{stem}_overlay.jpg", "image/jpeg")
            crop = crop_lesion(pixels, card.mask, **CropForm(request.POST).options())
            if crop is None:
                raise InputError(f"{card.found.reason or 'No lesion was found'}, so there is nothing to crop.")
            return download(encode_png(crop), f"{stem}_crop.png", "image/png")
        found, (height, width) = card.found, card.photo.full_shape
        context = {
            "case": {"name": card.filename, "width": width, "height": height, "preview": data_url(card.photo.pixels)},
            "prediction": {
                "outline": trace(found.mask),
                "confidence": found.confidence,
                "others": found.others,
                "reason": found.reason,
            },
            "lesion": card.lesion,
            "lesions": range(1, len(found.others) + 2),
            "method": card.method,
            "token": secrets.token_hex(),
        }
    return render(request, "evaluation/outline.html#answer", context)


@require_POST
def refine(request: UserRequest) -> HttpResponse:
    """Answer with the outline after a card's clicks. While this process remembers the photo, its `token` is enough."""

    def begin() -> Refiner:
        if "photo" not in request.FILES:
            raise _Forgotten
        return _Card(request).refiner()

    with PHOTO_SLOTS:
        try:
            refiner = remembered((request.user.pk, request.POST.get("token")), begin)
        except _Forgotten:
            return JsonResponse({"outline": None})
        clicks = sent_clicks(request.POST.get("clicks", ""), refiner.shape)
        return JsonResponse({"outline": trace(refiner.after(clicks).reduced(PREVIEW_SIDE))})


@require_POST
def keep(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_dataset(request.user, pk, Role.EDITOR)
    with PHOTO_SLOTS:
        card = _Card(request)
        case, in_force = keep_photo(
            dataset=dataset,
            user=request.user,
            filename=card.filename,
            content=card.content,
            configuration=resolve(card.name, None, request.user)[0],
            mask=card.mask,
            clicked=bool(card.clicks),
        )
    if not in_force:
        messages.warning(request, f"{card.filename} was already here as {case.name}, and keeps the reference it had.")
    return JsonResponse({"dataset": dataset.get_absolute_url()})


class _Forgotten(Exception):
    pass


class _Card:
    """What a card sends: a photo, a method, one of the lesions that it finds, and clicks."""

    def __init__(self, request: UserRequest) -> None:
        if (upload := request.FILES.get("photo")) is None:
            raise InputError("No photo arrived.")
        try:
            self.lesion = int(request.POST.get("lesion", 1))
        except ValueError:
            raise InputError("A lesion is chosen by its number.") from None
        self.name = request.POST.get("method", DEFAULT_METHOD)
        self.method = method_named(self.name, request.user)
        self.photo, self.filename = read_photo(upload), upload.name or "photo"
        self.clicks = sent_clicks(request.POST.get("clicks", ""), self.photo.full_shape)
        self.found = apply_method(self.photo, self.method, self.method.defaults, lesion=self.lesion)
        self._upload = upload

    @cached_property
    def content(self) -> bytes:
        self._upload.seek(0)
        return bytes(self._upload.read())

    @cached_property
    def mask(self) -> Mask:
        return self.refiner().after(self.clicks).to_mask() if self.clicks else self.found.mask

    def refiner(self) -> Refiner:
        return Refiner(self.photo, self.found.mask, drawn=False)


class CropForm(forms.Form):
    margin = forms.IntegerField(
        label="Margin (% of the lesion's length)", min_value=0, max_value=500, initial=10, required=False
    )
    background = forms.ChoiceField(choices=[("kept", "Keep the skin"), ("blank", "Black")], required=False)

    def options(self) -> dict[str, Any]:
        """Return `crop_lesion`'s keywords."""
        if not self.is_valid():
            raise InputError("A crop's margin is 0 to 500 percent, and its background is kept or blank.")
        margin = self.cleaned_data["margin"]
        margin = self.fields["margin"].initial if margin is None else margin
        return {"margin": margin / 100, "blank": self.cleaned_data["background"] == "blank"}

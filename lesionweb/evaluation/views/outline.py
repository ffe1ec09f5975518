"""Outline a photo with no dataset. The browser keeps the file and sends it with each request; nothing is stored."""

from pathlib import PurePosixPath

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_POST

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import datasets_for
from lesionweb.datasets.models import Role
from lesionweb.datasets.responses import download
from lesionweb.evaluation.forms import CropForm
from lesionweb.evaluation.stage_pictures import data_url
from lesionweb.evaluation.turns import a_turn
from segmentation.errors import InputError
from segmentation.io.limits import MB, Limits
from segmentation.io.masks import encode_mask
from segmentation.io.pictures import encode_jpeg, read_photo, read_pixels
from segmentation.lesions.pictures import crop_lesion, draw_outline, encode_png
from segmentation.methods import DEFAULT_METHOD, get_method, method_keys
from segmentation.outlines import trace
from segmentation.segmenting import apply_method


def outline(request: UserRequest) -> HttpResponse:
    context = {
        "methods": [(key, get_method(key)) for key in method_keys()],
        "default": DEFAULT_METHOD,
        "datasets": datasets_for(request.user, Role.EDITOR).order_by("name"),
        "crop_form": CropForm(),
        "most_bytes": int(Limits.current().max_file_mb * MB),
    }
    return render(request, "evaluation/outline.html", context)


@require_POST
def outline_photo(request: UserRequest) -> HttpResponseBase:
    """Answer with the outlined photo for the page, or with the `download` asked for."""
    upload, method = request.FILES.get("photo"), get_method(request.POST.get("method", DEFAULT_METHOD))
    if upload is None:
        raise InputError("No photo arrived.")
    stem, wanted = PurePosixPath(upload.name or "photo").stem, request.POST.get("download")
    try:
        lesion = int(request.POST.get("lesion", 1))
    except ValueError:
        raise InputError("A lesion is chosen by its number.") from None
    with a_turn():
        photo = read_photo(upload)
        found = apply_method(photo, method, method.defaults, lesion=lesion)
        if wanted == "mask":
            return download(encode_mask(found.mask), f"{stem}_segmentation.png", "image/png")
        if wanted in {"overlay", "crop"}:
            upload.seek(0)
            pixels = read_pixels(upload)
            if wanted == "overlay":
                return download(encode_jpeg(draw_outline(pixels, found.mask), 92), f"{stem}_overlay.jpg", "image/jpeg")
            crop = crop_lesion(pixels, found.mask, **CropForm(request.POST).options())
            if crop is None:
                raise InputError(f"{found.reason or 'No lesion was found'}, so there is nothing to crop.")
            return download(encode_png(crop), f"{stem}_crop.png", "image/png")
    height, width = photo.full_shape
    context = {
        "case": {"name": upload.name, "width": width, "height": height, "preview": data_url(photo.pixels)},
        "prediction": {
            "outline": trace(found.mask),
            "confidence": found.confidence,
            "others": found.others,
            "reason": found.reason,
        },
        "lesion": lesion,
        "lesions": range(1, len(found.others) + 2),
        "method": method,
    }
    return render(request, "evaluation/outline.html#answer", context)

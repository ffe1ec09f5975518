"""Photos and masks for the viewer and the editor."""

from typing import Any

from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.urls import reverse

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_case, get_row, require
from lesionweb.datasets.cases.photos import case_photo, case_pixels
from lesionweb.datasets.models import Case, Reference, Role
from lesionweb.datasets.references.revisions import drawing_shape
from lesionweb.evaluation.configurations.services import method_named
from lesionweb.evaluation.models import Prediction
from lesionweb.evaluation.outlining.refiners import remembered
from lesionweb.review.run_length_encoding import encode_rle
from lesionweb.review.saving import read_at
from lesionweb.web.responses import cached_privately
from lesionweb.web.server import PHOTO_SLOTS
from segmentation.arrays import Shape, resize_mask
from segmentation.errors import InputError
from segmentation.io.pictures import encode_jpeg
from segmentation.methods import DEFAULT_METHOD
from segmentation.segmenting import apply_method

PREVIEW_SIDE = 2048


def photo_urls(case: Case, *, blind: bool = False) -> dict[str, Any]:
    """Describe a photo at rising sizes. `full` is absent where the preview is already all there is."""
    if blind:
        thumbnail = reverse("datasets:blind_thumbnail", args=[case.blind_id])
        view, key, query = "review:blind_photo", str(case.blind_id), {}
    else:
        thumbnail = reverse("datasets:thumbnail", args=[case.pk])
        view, key, query = "review:photo", str(case.pk), {"v": case.sha256[:8]}
    large = max(case.width, case.height) > PREVIEW_SIDE
    return {
        "width": case.width,
        "height": case.height,
        "thumbnail": thumbnail,
        "preview": reverse(view, args=[key], query=query),
        "full": reverse(view, args=[key], query=query | {"full": "1"}) if large else None,
    }


def rle_url(mask: Reference | Prediction, fit: Shape | None = None) -> str:
    """The address of a mask at its own size, or at the size `fit` that the user draws at."""
    url = reverse(f"review:{mask._meta.model_name}_rle", args=[mask.pk])
    return f"{url}?fit={fit[1]}x{fit[0]}" if fit and fit != (mask.height, mask.width) else url


def photo(request: UserRequest, pk: int) -> HttpResponseBase:
    return send_photo(request, get_case(request.user, pk))


def send_photo(request: UserRequest, case: Case) -> HttpResponseBase:
    """Send the photo upright, without its EXIF, in a format that every browser shows."""
    with PHOTO_SLOTS:
        content = encode_jpeg(case_pixels(case, None if "full" in request.GET else PREVIEW_SIDE), quality=95)
    return cached_privately(HttpResponse(content, content_type="image/jpeg"))


def reference_rle(request: UserRequest, pk: int) -> HttpResponseBase:
    reference = get_row(request.user, Reference.objects.all(), pk, Role.BLIND_RATER, via="case__dataset")
    if reference.author_id != request.user.pk:
        require(request.user, reference.case.dataset, Role.VIEWER)
    return _rle(request, reference)


def prediction_rle(request: UserRequest, pk: int) -> HttpResponseBase:
    return _rle(request, get_row(request.user, Prediction.objects.all(), pk, via="case__dataset"))


def method_rle(request: UserRequest, pk: int) -> HttpResponseBase:
    """Outline a case now with a method's key or a saved name. Nothing is stored unless a save starts from it."""
    case = get_case(request.user, pk, Role.EDITOR)
    method = method_named(request.GET.get("method", DEFAULT_METHOD), request.user, case.dataset)
    shape = asked_shape(request.GET.get("fit"), case)
    with PHOTO_SLOTS:
        photo = remembered(case.photo.name, lambda: case_photo(case))
        mask = apply_method(photo, method, method.defaults).mask
        return cached_privately(JsonResponse(encode_rle(mask if mask.shape == shape else resize_mask(mask, shape))))


def _rle(request: UserRequest, stored: Reference | Prediction) -> HttpResponseBase:
    with PHOTO_SLOTS:
        mask = read_at(stored, asked_shape(request.GET["fit"], stored.case)) if "fit" in request.GET else stored.read()
        return cached_privately(JsonResponse(encode_rle(mask), json_dumps_params={"separators": (",", ":")}))


def asked_shape(size: object, case: Case) -> Shape:
    """Read `WIDTHxHEIGHT`. Only sizes that the case is drawn at pass, so that no request can ask for a huge one."""
    for height, width in (drawing_shape(case), *case.references.values_list("height", "width")):
        if size == f"{width}x{height}":
            return height, width
    raise InputError("A mask comes at the size of its photo or of a reference.")

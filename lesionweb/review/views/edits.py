"""What the editor sends."""

import hashlib
from io import BytesIO

from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.views.decorators.http import require_POST

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_case
from lesionweb.datasets.activity import record
from lesionweb.datasets.cases.photos import case_photo, case_pixels
from lesionweb.datasets.models import Reference, Role
from lesionweb.datasets.references.revisions import StaleEdit, drawing_shape
from lesionweb.evaluation.configurations.services import resolve
from lesionweb.evaluation.outlining.keeping import predict
from lesionweb.evaluation.outlining.refiners import remembered, sent_clicks
from lesionweb.review.boxes import read_box, segment_box
from lesionweb.review.notes import FLAG, add_tags, set_scale
from lesionweb.review.run_length_encoding import MOST_BYTES, decode_rle, encode_rle
from lesionweb.review.saving import save_mask
from lesionweb.review.views.pictures import PREVIEW_SIDE, asked_shape, rle_url
from lesionweb.review.views.queries import chosen
from lesionweb.web.server import PHOTO_SLOTS
from segmentation.arrays import Mask, Shape
from segmentation.clicks.refining import Refiner
from segmentation.errors import InputError


@require_POST
def save(request: UserRequest, pk: int) -> HttpResponse:
    case, form = get_case(request.user, pk, Role.EDITOR), request.POST
    based_on = chosen(case.references.all(), form.get("based_on", ""))
    prediction = chosen(case.predictions.all(), form.get("prediction", ""))
    start = prediction or chosen(case.references.all(), form.get("reference", ""))
    helped = {"assisted": "assisted" in form, "guided": "guided" in form}
    try:
        with PHOTO_SLOTS:
            mask = sent_mask(request, asked_shape(form.get("size"), case))
            if name := form.get("method"):
                start = predict(case, resolve(name, case.dataset, request.user)[0])
            save_mask(case=case, mask=mask, user=request.user, based_on=based_on, start=start, **helped)
    except StaleEdit as stale:
        return conflict(stale.latest, drawing_shape(stale.latest or case))
    if "announce" in form:
        messages.success(request, "Saved.")
    return JsonResponse({})


@require_POST
def refine(request: UserRequest, pk: int) -> HttpResponse:
    """Answer with `mask` as `clicks` correct it. `drawn` holds the pixels that were set by hand, if that is known."""
    case = get_case(request.user, pk, Role.EDITOR)
    shape = asked_shape(request.POST.get("size"), case)
    clicks = sent_clicks(request.POST.get("clicks", ""), shape)
    sent = {name: file.read(MOST_BYTES) for name in ("mask", "drawn") if (file := request.FILES.get(name))}
    if "mask" not in sent:
        raise InputError("No mask arrived.")

    def begin() -> Refiner:
        masks = {name: decode_rle(BytesIO(content), shape) for name, content in sent.items()}
        return Refiner(remembered(case.photo.name, lambda: case_photo(case)), masks["mask"], masks.get("drawn"))

    with PHOTO_SLOTS:
        refiner = remembered((case.photo.name, *(hashlib.sha256(each).digest() for each in sent.values())), begin)
        return JsonResponse(encode_rle(refiner.after(clicks)))


@require_POST
def box(request: UserRequest, pk: int) -> HttpResponse:
    case = get_case(request.user, pk, Role.EDITOR)
    shape = asked_shape(request.POST.get("size"), case)
    drawn = read_box(request.POST.get("box", ""), shape)
    with PHOTO_SLOTS:
        return JsonResponse(encode_rle(segment_box(case_pixels(case, PREVIEW_SIDE), shape, drawn)))


@require_POST
def flag(request: UserRequest, pk: int) -> HttpResponse:
    case = get_case(request.user, pk, Role.EDITOR)
    add_tags(case, FLAG)
    record(request.user, case.dataset, "flagged", case.name)
    return JsonResponse({})


@require_POST
def ruler(request: UserRequest, pk: int) -> HttpResponse:
    case = get_case(request.user, pk, Role.EDITOR)
    try:
        millimetres, pixels = (float(request.POST.get(key, "").replace(",", ".")) for key in ("millimetres", "pixels"))
    except ValueError as error:
        raise InputError("Type the length as a number of millimetres, such as 5 or 2.5.") from error
    set_scale(case, millimetres=millimetres, pixels=pixels)
    record(request.user, case.dataset, "set the scale of", case.name)
    return JsonResponse({"scale": case.mm_per_pixel})


def sent_mask(request: UserRequest, shape: Shape) -> Mask:
    if "mask" not in request.FILES:
        raise InputError("No mask arrived.")
    return decode_rle(request.FILES["mask"], shape)  # type: ignore[arg-type]


def conflict(latest: Reference | None, shape: Shape) -> HttpResponse:
    theirs = {"width": shape[1], "height": shape[0]}
    if not latest:
        return JsonResponse(theirs, status=409)
    by = latest.author.username if latest.author else latest.rater or "An import"
    source = {"kind": "reference", "id": latest.pk, "url": rle_url(latest, shape), "by": by}
    return JsonResponse(theirs | source, status=409)

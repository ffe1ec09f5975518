"""The two requests of an import that may name a method."""

from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_dataset
from lesionweb.datasets.importing.parts import MOST_PIECES, PART_BYTES, size_limits
from lesionweb.datasets.importing.services import answer_question, begin_import, get_import
from lesionweb.datasets.models import Role
from lesionweb.evaluation.uploads.services import begin_predictions, check_prediction_name


@require_POST
def begin(request: UserRequest, pk: int) -> HttpResponse:
    """Open an upload, or find it again, and say which parts have arrived."""
    dataset, form = get_dataset(request.user, pk, Role.EDITOR), request.POST
    key = form.get("key", "")
    if form.get("kind") == "predictions":
        name, answers = form.get("method", ""), {"threshold": form.get("threshold")}
        intake = begin_predictions(dataset=dataset, name=name, user=request.user, answers=answers, key=key)
    else:
        intake = begin_import(dataset=dataset, user=request.user, key=key)
    return JsonResponse(
        {
            **{name: reverse(f"importing:{name}", args=[intake.pk]) for name in ("part", "start", "report")},
            "arrived": list(intake.parts.values_list("path", "offset")),
            "limits": size_limits() | {"partBytes": PART_BYTES, "pieces": MOST_PIECES},
        }
    )


@require_POST
def answer(request: UserRequest, pk: int) -> HttpResponse:
    intake, form = get_import(request.user, pk), request.POST
    topic = form.get("topic", "")
    answers = {topic: ",".join(form.getlist("answer")), "name": form.get("name")}
    check_prediction_name(answers, intake.dataset)
    answer_question(intake=intake, topic=topic, group=form.get("group", ""), answers=answers, user=request.user)
    return redirect(intake)

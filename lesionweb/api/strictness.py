"""Refuse what the API does not know. Passed over, a misspelt name would quietly give another result."""

import re
from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from functools import cache, wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.errors import HttpError

type View = Callable[..., Any]


def refuse_unknown_names(api: NinjaAPI) -> None:
    """Hold every request's query and form to what the API's own reference lists for that call."""
    schema = cache(api.get_openapi_schema)

    def strict(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, **arguments: Any) -> Any:
            assert request.resolver_match and request.method
            path = "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", request.resolver_match.route)
            call = schema()["paths"][path][request.method.lower()]
            bodies = call.get("requestBody", {}).get("content", {})
            if "application/json" not in bodies:  # Whose own schema refuses what it does not know.
                fields = [name for body in bodies.values() for name in body["schema"].get("properties", ())]
                _check("form", [*request.POST, *request.FILES], fields)
            _check("query", request.GET, [each["name"] for each in call["parameters"] if each["in"] == "query"])
            return view(request, **arguments)

        return checked

    api.add_decorator(strict)


def _check(place: str, sent: Iterable[str], known: list[str]) -> None:
    if causes := list(_unknown(place, sent, known)):
        raise HttpError(422, f"{' '.join(causes)} This call's {place} takes: {', '.join(known) or 'nothing'}.")


def _unknown(place: str, sent: Iterable[str], known: list[str]) -> Iterator[str]:
    for name in sent:
        if name not in known:
            guess = "".join(f" Did you mean {each}?" for each in get_close_matches(name, known, 1))
            yield f"{name} ({place}): Unknown.{guess}"


def with_json_refusals(view: View) -> View:
    """Django Ninja refuses a method that a path lacks in plain text."""

    @wraps(view)
    def answered(request: HttpRequest, **arguments: Any) -> Any:
        response = view(request, **arguments)
        if response.status_code != 405:
            return response
        detail = f"This path takes {response['Allow']}, not {request.method}."
        return JsonResponse({"detail": detail}, status=405, headers={"Allow": response["Allow"]})

    return answered


@csrf_exempt
@login_not_required
def unknown_path(request: HttpRequest, path: str) -> HttpResponse:
    return JsonResponse({"detail": "The API has no such path. /api/docs lists them."}, status=404)

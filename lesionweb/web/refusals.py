"""Show bad input as a refusal that names the cause, on the page whose form sent it."""

from http import HTTPStatus

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from lesionweb.storage.files import Damaged
from segmentation.errors import InputError

REFUSED = "refused form"


def status_of(error: InputError) -> int:
    return HTTPStatus.FAILED_DEPENDENCY if isinstance(error, Damaged) else HTTPStatus.BAD_REQUEST


class RefuseBadInput(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, InputError):
            return None
        if request.headers.get("Sec-Fetch-Dest") == "empty":  # A script asked, and will show the text itself.
            return HttpResponse(str(exception), content_type="text/plain; charset=utf-8", status=status_of(exception))
        page = request.headers.get("Referer", "")
        if _is_form(request) and url_has_allowed_host_and_scheme(page, request.get_host()):
            messages.error(request, str(exception))
            typed = {name: values for name, values in request.POST.lists() if "password" not in name}
            if not request.path.startswith("/admin/"):
                request.session[REFUSED] = {"action": request.path, "typed": typed}
            return redirect(page)
        return render(request, "400.html", {"cause": exception}, status=status_of(exception))


def refused_form(request: HttpRequest) -> dict[str, object]:
    """Give a page the form that was just refused. forms.js fills it in again, and moves the cause beside it."""
    return {"refused_form": lambda: request.session.pop(REFUSED, None) if hasattr(request, "session") else None}


def _is_form(request: HttpRequest) -> bool:
    """Scripts send the token in a header."""
    return request.user.is_authenticated and "csrfmiddlewaretoken" in request.POST

"""Show bad input that no form caught as a refusal that names the cause."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from segmentation.errors import InputError


class RefuseBadInput(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, InputError):
            return None
        if request.headers.get("Sec-Fetch-Dest") == "empty":  # A script asked, and will show the text itself.
            return HttpResponse(str(exception), content_type="text/plain; charset=utf-8", status=400)
        return render(request, "400.html", {"cause": exception}, status=400)

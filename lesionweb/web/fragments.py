"""htmx asks for a part of a page at the page's own address."""

from django.http import HttpRequest, HttpResponseBase
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin


class FragmentsAreNotKept(MiddlewareMixin):
    """Or Back would show the part in place of the page."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if "HX-Request" in request.headers:
            add_never_cache_headers(response)
        return response

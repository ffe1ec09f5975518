"""Carry a new token or link across the redirect after its form, so that reloading neither repeats nor shows it.

It travels in a cookie of a minute, and the server keeps no copy.
"""

from collections.abc import Callable
from functools import wraps

from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

from lesionweb.accounts.models import UserRequest

COOKIE, SECONDS = "shown_once", 60


def redirect_with_secret(request: UserRequest, page: str, secret: str) -> HttpResponse:
    response = redirect(page)
    options = {"path": response.url, "max_age": SECONDS, "secure": request.is_secure()}
    response.set_signed_cookie(COOKIE, secret, str(request.user.pk), httponly=True, samesite="Strict", **options)
    return response


def shows_secret(view: Callable[[UserRequest, str], HttpResponse]) -> Callable[[UserRequest], HttpResponse]:
    """Hand a view the secret that awaits it, or an empty text."""

    @never_cache
    @wraps(view)
    def showing(request: UserRequest) -> HttpResponse:
        secret = request.get_signed_cookie(COOKIE, "", str(request.user.pk), SECONDS) or ""
        response = view(request, secret)
        if secret and COOKIE not in response.cookies:
            response.delete_cookie(COOKIE, request.path)
        return response

    return showing

"""Which names the site answers to."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin


class KnownHosts(MiddlewareMixin):
    """Refuse unknown names, and say how to add one. Until the site has a public URL, accept any IP address too.

    The check stops a web page from pointing a name of its own at this server. An address is no such name, but
    ALLOWED_HOSTS has no way to say "any address", so there it has a "*", which is narrowed here.
    """

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        with suppress(DisallowedHost, ValueError):
            name = urlsplit(f"//{request.get_host()}").hostname or ""
            if settings.PUBLIC_URL or name.removesuffix(".") in settings.ALLOWED_HOSTS or ip_address(name):
                return None
        advice = "This site does not answer to that host name. Its admin can set LESIONWEB_URL to the address."
        return HttpResponse(advice, content_type="text/plain", status=400)

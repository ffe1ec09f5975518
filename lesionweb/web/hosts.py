"""Which names the site answers to."""

from contextlib import suppress
from ipaddress import ip_address

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port
from django.utils.deprecation import MiddlewareMixin


class KnownHosts(MiddlewareMixin):
    """Refuse unknown names, and say how to add one. Until the site has a public URL, accept any IP address too.

    The check stops a web page from pointing a name of its own at this server. An address is no such name, but
    ALLOWED_HOSTS has no way to say "any address", so there it has a "*", which is narrowed here.
    """

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        with suppress(DisallowedHost, ValueError):
            name, _ = split_domain_port(request.get_host())
            if name in settings.ALLOWED_HOSTS or (not settings.PUBLIC_URL and ip_address(name.strip("[]"))):
                return None
        advice = "This site does not answer to that host name. Its admin can set LESIONWEB_URL to the address."
        return HttpResponse(advice, content_type="text/plain", status=400)

"""Which names the site answers to."""

from ipaddress import ip_address

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port
from django.utils.deprecation import MiddlewareMixin


class KnownHosts(MiddlewareMixin):
    """Refuse unknown names, and say how to add one. Until the site has a public URL, accept any IP address too.

    The check stops a web page from pointing a name of its own at this server. An address is no such name, and
    ALLOWED_HOSTS has no way to say "any address".
    """

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        host = request.META.get("HTTP_HOST", "")
        if not settings.PUBLIC_URL and _is_address(split_domain_port(host)[0]):
            request.get_host = lambda: host  # type: ignore[method-assign]
        try:
            request.get_host()
        except DisallowedHost:
            advice = "This site does not answer to that host name. Its admin can set LESIONWEB_URL to the address."
            return HttpResponse(advice, content_type="text/plain", status=400)
        return None


def _is_address(domain: str) -> bool:
    try:
        ip_address(domain.strip("[]"))
    except ValueError:
        return False
    return True

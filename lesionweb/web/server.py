"""The web server.

Waitress reads a request's whole body, to disk if it is large, before Django sees it. So who is asking is checked here
as well, from the headers: nothing of a stranger's goes to disk, and all strangers together hold at most
CONNECTIONS × (HEADER_BYTES + STRANGER_BYTES) of memory.
"""

import io
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

import waitress
from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.core.wsgi import get_wsgi_application
from django.db import DatabaseError, close_old_connections
from django.http import HttpRequest, parse_cookie
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.receiver import FixedStreamReceiver
from waitress.task import ThreadedTaskDispatcher

from lesionweb.accounts.tokens import token_user

THREADS = 8
CONNECTIONS = 400
"""A browser keeps six open, so Waitress's default of 100 would stop at 16 people."""

HEADER_BYTES = 64 * 1024
STRANGER_BYTES = 64 * 1024
"""Ample for the forms that log someone in."""

PHOTO_SLOTS = threading.BoundedSemaphore(2)
"""A request holds one while it works on a photo, so that pages stay quick and memory bounded."""

_dispatcher: ThreadedTaskDispatcher | None = None
_spare_count, _counting = 0, threading.Lock()


@contextmanager
def spare_thread() -> Iterator[None]:
    """Give the server one more thread while this one mostly waits, so that pages keep all of theirs."""
    _add_threads(1)
    try:
        yield
    finally:
        _add_threads(-1)


def _add_threads(count: int) -> None:
    global _spare_count
    with _counting:
        _spare_count += count
        if _dispatcher:
            _dispatcher.set_thread_count(THREADS + _spare_count)


def answer_requests(listener: socket.socket) -> None:
    global _dispatcher
    proxy = {"trusted_proxy": settings.PROXY, "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}
    server = waitress.create_server(
        get_wsgi_application(),
        sockets=[listener],
        threads=THREADS,
        connection_limit=CONNECTIONS,
        max_request_header_size=HEADER_BYTES,
        asyncore_use_poll=True,
        **(proxy if settings.PROXY else {}),
    )
    server.channel_class, _dispatcher = _Channel, server.task_dispatcher
    server.run()


class _Parser(HTTPRequestParser):  # type: ignore[misc]
    adj: Any

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if (self.content_length <= STRANGER_BYTES and not self.chunked) or _is_logged_in(self.headers):
            return
        if self.chunked:
            self.adj = copy(self.adj)
            self.adj.max_request_body_size = STRANGER_BYTES
        else:
            # Hanging up would look like a lost connection to someone whose session has ended. They get Django's usual
            # refusal instead, and without credentials the emptied request can get nothing else.
            self.body_rcv = FixedStreamReceiver(self.content_length, _Discarded())
            for name in ("COOKIE", "AUTHORIZATION", "CONTENT_LENGTH"):
                self.headers.pop(name, None)


class _Channel(HTTPChannel):  # type: ignore[misc]
    parser_class = _Parser


class _Discarded:
    """A buffer that keeps nothing."""

    def __len__(self) -> int:
        return 0

    def append(self, data: bytes) -> None:
        pass

    def getfile(self) -> io.BytesIO:
        return io.BytesIO()

    def close(self) -> None:
        pass


def _is_logged_in(headers: dict[str, str]) -> bool:
    scheme, _, secret = headers.get("AUTHORIZATION", "").partition(" ")
    request = HttpRequest()
    request.session = SessionStore(parse_cookie(headers.get("COOKIE", "")).get(settings.SESSION_COOKIE_NAME))
    close_old_connections()
    try:
        return bool(scheme.lower() == "bearer" and token_user(secret.strip())) or get_user(request).is_authenticated
    except DatabaseError:
        return False

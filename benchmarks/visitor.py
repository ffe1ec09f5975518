"""Ask the site for pages as an admin, inside this process, so that CPU time and queries can be counted."""

import time
from dataclasses import dataclass
from typing import Any

import django

django.setup()

from django.db import connection  # noqa: E402
from django.test import Client  # noqa: E402
from django.test.utils import CaptureQueriesContext  # noqa: E402

from lesionweb.accounts.models import User  # noqa: E402
from lesionweb.accounts.tokens import create_token  # noqa: E402
from lesionweb.downloads.models import Download  # noqa: E402
from lesionweb.downloads.offering import send  # noqa: E402
from lesionweb.jobs.foreground import see_through  # noqa: E402


@dataclass(frozen=True)
class Visit:
    seconds: float
    queries: int


class Visitor:
    def __init__(self) -> None:
        user = User.objects.get_or_create(username="benchmark", is_superuser=True)[0]
        token = create_token(user=user, name="benchmark")
        self.client = Client(headers={"Host": "127.0.0.1", "Authorization": f"Bearer {token}"})
        self.client.force_login(user)

    def visit(self, path: str, form: dict[str, Any] | None = None) -> Visit:
        """Get `path`, or post `form` to it, and read the whole answer."""
        with CaptureQueriesContext(connection) as queries:
            began = time.process_time()
            response: Any = self.client.get(path) if form is None else self.client.post(path, form)
            if response.status_code in (302, 503) and form is None:  # A large download, which a worker would make.
                download = Download.objects.latest("created_at")
                see_through(download.job)
                download.refresh_from_db()
                response = send(download)
            for _ in response.streaming_content if response.streaming else ():
                pass
            seconds = time.process_time() - began
        if response.status_code >= 400:
            raise SystemExit(f"{path} answered {response.status_code}.")
        return Visit(seconds, len(queries))

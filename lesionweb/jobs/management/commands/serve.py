import socket
from argparse import ArgumentParser
from ipaddress import ip_address
from typing import Any

from django.conf import settings

from lesionweb.accounts.first_admin import first_admin_path
from lesionweb.cli import commands
from lesionweb.jobs.workers import WORKER, default_workers, run_until_stopped
from segmentation.errors import InputError


class Command(commands.Command):
    help = "Run the site and its background workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines connect")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, default=default_workers(), metavar="N", help="0 runs the site alone")

    def handle(self, *, host: str, port: int, workers: int, **options: Any) -> None:
        try:
            listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except (OSError, OverflowError) as error:
            raise InputError(f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port.") from error
        bound, port = listener.getsockname()[:2]
        name = "127.0.0.1" if bound == "0.0.0.0" else f"[{bound}]" if ":" in bound else bound
        local = f"http://{name}:{port}"
        public = f", for {settings.PUBLIC_URL}/" if settings.PUBLIC_URL else ""
        self.stdout.write(f"lesionweb is at {local}/{public} (Ctrl-C stops it)")
        if path := first_admin_path():
            self.stdout.write(f"Create the first admin at {settings.PUBLIC_URL or local}{path}")
        if not (settings.HTTPS or ip_address(bound).is_loopback):
            self.stdout.write("Other machines can connect, without encryption. docs/deployment.md sets up HTTPS.")
        self.stdout.flush()
        run_until_stopped([("lesionweb.web.server.answer_requests", (listener,)), *[WORKER] * workers])

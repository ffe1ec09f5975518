import multiprocessing
import signal
from argparse import ArgumentParser
from typing import Any

import waitress
from django.core.wsgi import get_wsgi_application
from django.db import connections

from lesionweb import commands
from lesionweb.accounts.first_admin import first_admin_path
from lesionweb.jobs.workers import default_workers, run_workers
from segmentation.errors import InputError


class Command(commands.Command):
    help = "Run the site and its background workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, default=default_workers(), metavar="N", help="0 runs the site alone")

    def handle(self, *, host: str, port: int, workers: int, **options: Any) -> None:
        first_admin = first_admin_path()
        connections.close_all()
        # Workers start before the socket opens, so that they do not hold it.
        pool = multiprocessing.Process(target=run_workers, args=[workers])
        if workers > 0:
            pool.start()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            try:
                server = waitress.create_server(get_wsgi_application(), host=host, port=port, threads=8)
            except (OSError, ValueError) as error:
                raise InputError(
                    f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port."
                ) from error
            address = f"http://{host}:{getattr(server, 'effective_port', port)}"
            self.stdout.write(f"lesionweb is at {address}/ (Ctrl-C stops it)")
            if first_admin:
                self.stdout.write(f"Create the first admin at {address}{first_admin}")
            self.stdout.flush()
            server.run()
        finally:
            if pool.is_alive():
                pool.terminate()
                pool.join()

from argparse import ArgumentParser
from typing import Any

from lesionweb.cli import commands
from lesionweb.jobs.workers import WORKER, default_workers, run_until_stopped


class Command(commands.Command):
    help = "Run background workers, without the site."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--workers", type=commands.positive, default=default_workers(), metavar="N")

    def handle(self, *, workers: int, **options: Any) -> None:
        self.stdout.write(f"Workers: {workers}. Ctrl-C stops them.")
        self.stdout.flush()
        run_until_stopped([WORKER] * workers)

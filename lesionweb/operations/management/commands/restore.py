from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from lesionweb import commands
from lesionweb.operations.backups.restoring import restore


class Command(commands.Command):
    help = "Verify a backup and restore it into an installation that has no data yet."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *, file: Path, **options: Any) -> None:
        self.stdout.write(f"Restored {restore(file)}.")

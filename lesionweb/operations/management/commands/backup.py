from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.db import OperationalError

from lesionweb import commands
from lesionweb.datasets.activity import record
from lesionweb.operations.backups.saving import back_up
from segmentation.errors import InputError


class Command(commands.Command):
    help = "Write every row and stored file to one archive. The site can go on running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="a new file, such as backup.tar.gz")

    def handle(self, *, file: Path, **options: Any) -> None:
        contents = back_up(file)
        self.stdout.write(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB): {contents}.")
        if contents.datasets:
            with suppress(OperationalError):  # A full disk is a good reason to back up.
                record(None, None, "exported", f"a backup of {contents}")
        if contents.lost:
            raise InputError(
                f"The storage has lost {contents.lost:,} of its files, such as {contents.first_lost}. "
                "The backup holds everything else."
            )

from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.db import OperationalError

from lesionweb.cli import commands
from lesionweb.datasets.activity import record
from lesionweb.operations.backups.saving import back_up
from lesionweb.operations.damage import MENDING
from segmentation.errors import InputError


class Command(commands.Command):
    help = "Write every row and stored file to one archive. The site can go on running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="a new file, such as backup.tar.gz")
        parser.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")

    def handle(self, *, file: Path, overwrite: bool, **options: Any) -> None:
        contents = back_up(file, overwrite=overwrite)
        self.stdout.write(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB): {contents}.")
        if contents.datasets:
            with suppress(OperationalError):  # A disk that is full or has turned read-only is a good reason to back up.
                record(None, None, "exported", f"a backup of {contents}")
        for line in contents.left_out:
            self.stderr.write(line)
        if contents.left_out:
            raise InputError(
                f"Missing or damaged files: {len(contents.left_out):,}. The backup holds everything else. {MENDING}"
            )

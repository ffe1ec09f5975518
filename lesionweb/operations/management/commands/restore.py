from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from lesionweb.cli import commands
from lesionweb.operations.backups.restoring import restore
from lesionweb.operations.damage import MENDING


class Command(commands.Command):
    help = "Verify a backup and restore it into an installation that has no data yet."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument(
            "--overwrite", action="store_true", help="replace stored files that differ from the backup's; never rows"
        )

    def handle(self, *, file: Path, overwrite: bool, **options: Any) -> None:
        contents = restore(file, overwrite=overwrite)
        self.stdout.write(f"Restored {contents}.")
        for line in contents.left_out:
            self.stderr.write(line)
        if contents.left_out:
            self.stderr.write(f"Those files were missing or damaged when the backup was made. {MENDING}")

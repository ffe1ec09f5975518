from typing import Any

from lesionweb.cli import commands
from lesionweb.operations.damage import MENDING, describe, find_damage
from segmentation.errors import InputError


class Command(commands.Command):
    help = "Check every stored file against its hash, and list those that are missing or damaged."

    def handle(self, **options: Any) -> None:
        count, found = find_damage()
        lines = [line for damage in found if (line := describe(damage))]
        for line in lines:
            self.stdout.write(line)
        if lines:
            raise InputError(f"Missing or damaged: {len(lines):,} of {count:,} stored files. {MENDING}")
        self.stdout.write(f"All {count:,} stored files are sound.")

"""What the commands that read files share: their flags, their progress bar and how they end."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from pathlib import Path

from django.core.management.base import BaseCommand, CommandError

from segmentation.spreadsheets import csv_stream


def add_reading_flags(parser: ArgumentParser, *, predictions: bool) -> None:
    """Add the flags that answer the reader's questions about masks."""
    parser.add_argument(
        "--lesion",
        choices=["white", "black"],
        default="",
        help=f"the lesion's colour, for a set of {'predictions' if predictions else 'masks'} that looks inverted",
    )
    parser.add_argument(
        "--labels", default="", help="for masks with several labels: `all`, or the lesion's, as in 1,2 or '#800000'"
    )
    if predictions:
        parser.add_argument("--threshold", type=float, help="where to cut probability maps (default: 0.5)")


def add_overwrite_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace files that this command did not write")


def add_import_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--drawn-on",
        choices=["upright", "stored"],
        help="the picture that masks were made on, where a photo has an EXIF rotation and the sizes cannot tell",
    )
    parser.add_argument("--report", type=Path, metavar="FILE", help="write what became of every file, as CSV")


def write_report(target: Path | None, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if target:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            file.writelines(csv_stream(header, rows))


def with_progress[T](items: Sequence[T]) -> Iterable[T]:
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    bar: Iterable[T] = tqdm(items, unit="file", leave=False)
    return bar


def finish(command: BaseCommand, *, notes: Sequence[str], problems: Sequence[str]) -> None:
    """Print the remarks, and exit non-zero if a file could not be used."""
    for line in notes:
        command.stdout.write(line)
    if len(problems) == 1:
        raise CommandError(problems[0])
    for line in problems:
        command.stderr.write(line)
    if problems:
        raise CommandError(f"{len(problems)} files could not be used.")

"""What the commands that read files share: their flags, their progress bar and how they end."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from typing import TypeVar

from django.core.management.base import BaseCommand, CommandError

T = TypeVar("T")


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


def with_progress(items: Sequence[T]) -> Iterable[T]:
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

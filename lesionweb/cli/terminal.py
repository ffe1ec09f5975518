"""What the commands that read files share: their flags, their progress bar and how they end."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence

from django.core.management.base import BaseCommand, CommandError

from segmentation.io.questions import CHOICES

_HELP = {
    "lesion": "the lesion's colour, in masks that look inverted",
    "labels": "for masks with several labels: `all`, or the lesion's, as in 1,2 or '#800000' or a class's name",
    "threshold": "where to cut probability maps (default: 0.5)",
    "saved_as": "how predictions were saved, where another reading fits far better; `is` takes them as they are",
    "drawn_on": "the picture that masks were made on, where a photo has an EXIF rotation and the sizes cannot tell",
    "second_mask": "what a mask is where its case already has another",
    "changed_photo": "what to do with another photo under a known name",
    "conflict": "whose reference stands, where an export's and the dataset's have both changed",
    "role": "what a file is that does not look as it is named",
    "pairing": "whether files belong to the photos that they are only loosely named after",
    "encoding": "of tables that are not in Unicode, such as cp1252",
    "page": "of TIFFs that have several, from 1",
}


def add_answer_flags(parser: ArgumentParser, *topics: str) -> None:
    """Add the flags that answer the reader's questions. Each holds only for the files that raise its question."""
    for topic in topics:
        flag, kind = f"--{topic.replace('_', '-')}", {"threshold": float, "page": int}.get(topic, str)
        parser.add_argument(flag, type=kind, choices=CHOICES.get(topic), help=_HELP[topic])


def add_overwrite_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace files that this command did not write")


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
        raise CommandError(f"{len(problems)} problems; see above.")

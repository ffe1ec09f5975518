"""Run an import to its end in a command, and print what it came to."""

from argparse import ArgumentParser
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management.base import BaseCommand

from lesionweb.cli import commands
from lesionweb.cli.terminal import add_overwrite_flag
from segmentation.errors import InputError
from segmentation.outputs import Outputs
from segmentation.wording import counted

if TYPE_CHECKING:
    from lesionweb.datasets.models import Import

SHOWN = 20
SMALL_FILE_BYTES = 16_000
WORTH_SHARING = 300
"""For fewer files than this, starting workers takes longer than they save."""


def add_import_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--report", type=Path, metavar="FILE", help="write what became of every file, as CSV")
    add_overwrite_flag(parser)
    parser.add_argument("--workers", type=commands.positive, metavar="N", help="default: as many as `serve` starts")


def check_files(options: dict[str, Any]) -> None:
    from segmentation.io.entries import check_paths

    check_paths(options["paths"])
    Outputs("import", options["overwrite"]).check(filter(None, [options["report"]]))


def import_to_end(command: BaseCommand, intake: Import, options: dict[str, Any]) -> list[str]:
    """Print the summary, write the report, and return the problems."""
    from lesionweb.importing.services import start_import
    from lesionweb.importing.summary import REPORT_HEADER, Summary
    from lesionweb.jobs.foreground import see_through
    from segmentation.spreadsheets import csv_stream

    start_import(intake=intake)
    workers = _workers(options)
    try:
        while intake.job and intake.working:
            see_through(intake.job, workers=workers)
            intake.refresh_from_db()
    except InputError as error:
        intake.refresh_from_db()
        return [f"{error} Run the command again once that is mended." if intake.working else str(error)]
    if options["report"]:
        rows = csv_stream(REPORT_HEADER, Summary(intake).rows())
        Outputs("import", options["overwrite"]).write(options["report"], rows)
    return _describe(command, intake)


def _workers(options: dict[str, Any]) -> int:
    """Return how many processes to start; with none, the command does the work itself."""
    from lesionweb.jobs.workers import default_workers

    def count(path: Path) -> int:
        return (
            sum(1 for _ in islice(path.rglob("*"), WORTH_SHARING))
            if path.is_dir()
            else path.stat().st_size // SMALL_FILE_BYTES
        )

    workers = options["workers"] or (default_workers() if sum(map(count, options["paths"])) >= WORTH_SHARING else 1)
    return 0 if workers == 1 else workers


def _describe(command: BaseCommand, intake: Import) -> list[str]:
    from lesionweb.datasets.models import ImportItem
    from lesionweb.importing.summary import Summary

    summary = Summary(intake)
    lines = [f"Import number {intake.pk}, of {intake}:", *summary.sentences(), *summary.rules(), *summary.remarks()]
    lines += [f"  {row['count']:,} like {row['path']}: {row['reason']}" for row in summary.passed_over()]
    left_out = summary.left_out()
    lines += [f"{item.path}: {item.reason}" for item in left_out.filter(state=ImportItem.State.WAITING)[:SHOWN]]
    if summary.offers:
        lines.append("If those do belong together, run again with --pairing anyway.")
    for table in summary.tables():
        lines.append(f"{table.path}: {table.reason}")
        lines += [f"  line {line}, {name}: {reason}" for line, name, reason in table.strays[:SHOWN]]
    for twins in summary.duplicates():
        names = (f"{case} ({split})" if (split := case.attributes.get("split")) else case.name for case in twins)
        lines.append(f"Identical photos: {', '.join(names)}.")
    for line in lines:
        command.stdout.write(line)
    problems = [f"{item.path}: {item.reason}" for item in left_out.filter(state=ImportItem.State.REFUSED)]
    for question in summary.questions:
        more = f" and {counted(question.count - 1, 'other file')}" if question.count > 1 else ""
        example = question.example
        problems.append(f"{example.path}{more}: {example.reason} Run again with {question.flags}.")
    return problems

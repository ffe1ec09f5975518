"""Run an import to its end in a command's own process, and print what it came to."""

import sys
import time

from django.core.management.base import BaseCommand

from lesionweb.datasets.importing import job as cases_job
from lesionweb.datasets.importing.services import start_import
from lesionweb.datasets.importing.summary import Summary, counted
from lesionweb.datasets.models import Import, ImportItem
from lesionweb.evaluation.uploads import job as predictions_job
from lesionweb.jobs.claims import heartbeat
from segmentation.io.questions import FLAGS

SHOWN = 20


def import_to_end(command: BaseCommand, intake: Import) -> list[str]:
    """Print the summary, and return the problems. Other unfinished imports of the dataset are carried on too."""
    from tqdm import tqdm

    unfinished = cases_job.working_imports().filter(dataset=intake.dataset_id)
    with heartbeat(), tqdm(unit="file", leave=False, disable=not sys.stderr.isatty()) as bar:

        def show_progress() -> None:
            if not bar.disable:
                intake.refresh_from_db()
                bar.n, bar.total = Summary(intake).progress()
                bar.set_description(intake.get_stage_display())

        start_import(intake=intake)
        handed_over = intake.dataset.imports.filter(key=f"from {intake.pk}")
        own = unfinished.filter(pk=intake.pk) | unfinished.filter(pk__in=handed_over)
        while own.exists():
            if not any(
                (predictions_job if each.method else cases_job).work(each.pk, show_progress)
                for each in unfinished.order_by("pk")
            ):
                if held_up := unfinished.exclude(problem="").first():
                    return [f"{held_up.problem}. Run the command again once that is mended; it carries on."]
                time.sleep(0.3)
                show_progress()
    intake.refresh_from_db()
    return [problem for each in (intake, *handed_over) for problem in _describe(command, Summary(each))]


def _describe(command: BaseCommand, summary: Summary) -> list[str]:
    lines = [] if summary.intake.stopped else summary.sentences()
    lines += [f"  {row['count']:,} like {row['path']}: {row['reason']}" for row in summary.passed_over()]
    left_out = summary.left_out()
    lines += [f"{item.path}: {item.reason}" for item in left_out.filter(state=ImportItem.State.WAITING)[:SHOWN]]
    for table in summary.tables():
        lines.append(f"{table.path}: {table.reason}")
        lines += [f"  line {line}, {name}: {reason}" for line, name, reason in table.strays[:SHOWN]]
    for twins in summary.duplicates[:SHOWN]:
        names = (f"{case} ({split})" if (split := case.attributes.get("split")) else case.name for case in twins)
        lines.append(f"Identical photos: {', '.join(names)}.")
    for line in lines:
        command.stdout.write(line)
    problems = [f"{item.path}: {item.reason}" for item in left_out.filter(state=ImportItem.State.REFUSED)]
    for question in summary.questions:
        more = f" and {counted(question.count - 1, 'other file')}" if question.count > 1 else ""
        example = question.example
        problems.append(f"{example.path}{more}: {example.reason} Run again with {FLAGS[question.topic]}.")
    return [*problems, summary.intake.problem] if summary.intake.stopped else problems

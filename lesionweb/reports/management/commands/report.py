from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from lesionweb import commands
from lesionweb.datasets.activity import record
from lesionweb.datasets.filters import CaseFilter
from lesionweb.datasets.models import Dataset
from lesionweb.datasets.services import find_dataset
from lesionweb.evaluation.models import Run
from lesionweb.reports.formats import FORMATS
from lesionweb.reports.options import EACH_CASE, LESION_SIZE, Options
from segmentation.errors import InputError
from segmentation.metrics.table import GROSS_ERROR, METRICS


class Command(commands.Command):
    help = "Write a report of a dataset's newest finished run, or print its summary."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("dataset")
        add("--out", type=Path, metavar="FILE", help="ends in .pdf, .xlsx, .tex or .csv (per case)")
        add("--format", choices=FORMATS, help="the format, where the file's name does not tell it")
        add(
            "--where",
            type=commands.assignment,
            action="append",
            default=[],
            metavar="ATTR=VALUE",
            help="only these cases",
        )
        add("--run", type=commands.positive, metavar="ID", help="another run than the newest finished one")
        add("--metric", choices=METRICS, default="jaccard", metavar="KEY", help="what to rank by (default: jaccard)")
        add(
            "--by",
            default="",
            metavar="ATTR",
            help=f"break tables down by this, or {LESION_SIZE!r} (default: diagnosis)",
        )
        add(
            "--group",
            default="",
            metavar="ATTR",
            help=f"resample by this, or {EACH_CASE!r} (default: patient or lesion_id)",
        )
        add(
            "--gross-error",
            type=float,
            default=GROSS_ERROR,
            metavar="LIMIT",
            help="as a Hammoude distance (default: %(default)s)",
        )
        add(
            "--include-derived",
            action="store_true",
            help="count references that began as a method's output in verdicts",
        )

    def handle(self, *args: Any, **given: Any) -> None:
        from lesionweb.reports.formats.text import summary_text
        from lesionweb.reports.study import Study

        out = given["out"] and Path(given["out"])
        kind = given["format"] or (out and out.suffix.lower().removeprefix("."))
        if out and kind not in FORMATS:
            raise InputError(f"{out.name} must end in .pdf, .xlsx, .tex or .csv.")
        if kind and not out:
            raise InputError("--format needs --out.")
        options = Options(
            case_filter=CaseFilter(tuple(given["where"])),
            metric=given["metric"],
            by=given["by"],
            group=given["group"],
            gross_error=given["gross_error"],
            trust_derived=given["include_derived"],
        )
        run = _find_run(find_dataset(given["dataset"]), given["run"])
        study = Study(run, options)
        if options.case_filter and not len(study.cases):
            raise InputError(f"No case of run {run.pk} has {options.case_filter}.")
        if not out:
            self.stdout.write(summary_text(study))
            return
        content = FORMATS[kind].write(study)
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(content)
        record(None, run.dataset, "exported", f"{FORMATS[kind].label} of run {run.pk}")
        self.stdout.write(f"Wrote {out}.")


def _find_run(dataset: Dataset, pk: int | None) -> Run:
    runs = dataset.runs.filter(pk=pk) if pk else dataset.runs.filter(state=Run.State.FINISHED)
    if run := runs.order_by("-pk").first():
        return run
    raise InputError(
        f"{dataset} has no run {pk}." if pk else f"{dataset} has no finished run. Make one with `evaluate`."
    )

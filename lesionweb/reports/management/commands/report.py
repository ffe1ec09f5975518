from argparse import ArgumentParser
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from lesionweb import commands
from lesionweb.datasets.activity import record
from lesionweb.datasets.filters import CaseFilter
from lesionweb.datasets.models import Dataset
from lesionweb.datasets.services import find_dataset
from lesionweb.evaluation.models import Run
from lesionweb.reports.formats import FORMATS
from lesionweb.reports.formats.flat import file_name_of
from lesionweb.reports.formats.text import summary_text
from lesionweb.reports.options import Options
from lesionweb.reports.study import Study
from segmentation.errors import InputError
from segmentation.metrics.table import GROSS_ERROR, METRICS
from segmentation.reports.charts.catalogue import PICTURE_TYPES, find_chart
from segmentation.results.selection import LESION_SIZE
from segmentation.results.study import EACH_CASE

_FIGURE = "cases"


class Command(commands.Command):
    help = "Write a report of a dataset's newest finished run, or print its summary."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("dataset")
        add = parser.add_argument_group("what to write").add_argument
        add("--out", type=Path, metavar="FILE", help="ends in .pdf, .xlsx, .tex, .csv (per case) or .zip (masks)")
        add("--format", choices=FORMATS, help="the format, where the file's name does not tell it")
        charts = f"cumulative, distribution, ranking, versus, size, or {_FIGURE} (the figure of cases × methods)"
        add("--chart", default="", metavar="KEY", help=f"one chart, as .svg, .pdf or .png: {charts}")
        add("--case", action="append", default=[], metavar="NAME", help="repeatable: draw this case in the figure")
        add("--submission", default="", metavar="METHOD", help="this method's masks, as a .zip for the ISIC challenge")

        add = parser.add_argument_group("what it is of").add_argument
        add("--run", type=commands.positive, metavar="ID", help="another run than the newest finished one")
        add("--where", type=commands.condition, action="append", default=[], metavar="ATTR=VALUE")
        add("--method", action="append", default=[], metavar="NAME", help="repeatable: only these methods")
        add("--metric", choices=METRICS, default="jaccard", metavar="KEY", help="what to rank by (default: jaccard)")
        add("--by", default="", metavar="ATTR", help=f"break down by this, or {LESION_SIZE!r} (default: diagnosis)")
        add("--group", default="", metavar="ATTR", help=f"resample by this, or {EACH_CASE!r} (default: patient)")
        add("--gross-error", type=float, default=GROSS_ERROR, metavar="LIMIT", help="default: %(default)s")
        flattering = "count cases that a method was fitted on, and references that began as its output, in verdicts"
        add("--include-flattering", action="store_true", help=flattering)

    def handle(self, *args: Any, **given: Any) -> None:
        study = _study(_find_run(find_dataset(given["dataset"]), given["run"]), given)
        if not given["out"]:
            if needy := [name for name in ("format", "chart", "case", "submission") if given[name]]:
                raise InputError(f"--{needy[0]} needs --out.")
            self.stdout.write(summary_text(study))
            return
        out = Path(given["out"])
        content = _content(study, out, given)
        out.parent.mkdir(parents=True, exist_ok=True)
        with out.open("wb") as file:
            file.writelines(content)
        record(None, study.run.dataset, "exported", f"{out.name} of run {study.run.pk}, {study.options.case_filter}")
        self.stdout.write(f"Wrote {out}.")


def _find_run(dataset: Dataset, pk: int | None) -> Run:
    runs = dataset.runs.filter(pk=pk) if pk else dataset.runs.filter(state=Run.State.FINISHED)
    if run := runs.order_by("-pk").first():
        return run
    raise InputError(
        f"{dataset} has no run {pk}." if pk else f"{dataset} has no finished run. Make one with `evaluate`."
    )


def _study(run: Run, given: dict[str, Any]) -> Study:
    by_name = {each.name: str(each.pk) for each in reversed(run.configurations)}
    options = Options(
        case_filter=CaseFilter(tuple(given["where"])),
        metric=given["metric"],
        methods=tuple(by_name[_among(name, reversed(by_name))] for name in given["method"]),
        by=given["by"],
        group=given["group"],
        gross_error=given["gross_error"],
        include_flattering=given["include_flattering"],
    )
    study = Study(run, replace(options, a=options.methods[0]) if options.methods else options)
    if options.case_filter and not len(study.cases):
        raise InputError(f"No case of run {run.pk} has {options.case_filter}.")
    return study


def _among(name: str, methods: Iterable[str]) -> str:
    if name not in (known := list(methods)):
        raise InputError(f"This run has no method {name!r}. Choose from: {', '.join(known)}.")
    return name


def _content(study: Study, out: Path, given: dict[str, Any]) -> Iterable[bytes]:
    suffix = out.suffix.lower().removeprefix(".")
    if given["submission"]:
        from lesionweb.reports.formats.masks import submission_zip

        if suffix != "zip":
            raise InputError(f"{out.name} must end in .zip to hold a submission.")
        configurations = {file_name_of(each): each for each in study.run.configurations}
        return submission_zip(study, configurations[_among(given["submission"], configurations)])
    if given["chart"] or given["case"]:
        if suffix not in PICTURE_TYPES:
            raise InputError(f"{out.name} must end in .svg, .pdf or .png to hold a chart.")
        return [_picture(study, given["chart"] or _FIGURE, given["case"], suffix)]
    if (kind := given["format"] or suffix) not in FORMATS:
        raise InputError(f"{out.name} must end in .pdf, .xlsx, .tex, .csv or .zip. For a picture, add --chart.")
    return FORMATS[kind].write(study)


def _picture(study: Study, key: str, names: list[str], suffix: str) -> bytes:
    from lesionweb.reports.charts.plates import named_cases, plate, telling_cases
    from segmentation.reports.charts.drawing import chart_file

    if key == _FIGURE:
        return plate(study, named_cases(study, "\n".join(names)) or telling_cases(study, study.cohort), suffix)
    return chart_file(study, study.cohort, find_chart(study, key).key, suffix)

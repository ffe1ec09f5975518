from argparse import ArgumentParser
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from lesionweb.cli import commands
from lesionweb.cli.terminal import add_overwrite_flag
from lesionweb.datasets.activity import record
from lesionweb.datasets.cases.filters import CaseFilter
from lesionweb.datasets.models import Dataset
from lesionweb.datasets.services import find_dataset
from lesionweb.evaluation.configurations.ablations import named
from lesionweb.evaluation.models import Run
from lesionweb.evaluation.scores.tabulating import contenders_of
from lesionweb.reports.formats import FORMATS, OVERVIEW_FORMATS, Format
from lesionweb.reports.formats.flat import file_name_of
from lesionweb.reports.formats.text import summary_text
from lesionweb.reports.options import Options
from lesionweb.reports.overview import RunsOverview
from lesionweb.reports.study import Study
from segmentation.errors import InputError
from segmentation.metrics.table import GROSS_ERROR, METRICS
from segmentation.outputs import Outputs
from segmentation.reports.charts.catalogue import PICTURE_TYPES, find_chart
from segmentation.reports.text import overview_text
from segmentation.results.overview import SPREADS
from segmentation.results.selection import LESION_SIZE
from segmentation.results.study import EACH_CASE

_FIGURE = "cases"


class Command(commands.Command):
    help = "Print or write the results of a dataset's newest finished run, or of several datasets in one table."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("datasets", nargs="+", metavar="dataset")
        add = parser.add_argument_group("what to write").add_argument
        add("--out", type=Path, metavar="FILE", help="ends in .pdf, .xlsx, .tex, .csv (per case) or .zip (masks)")
        add("--format", choices=FORMATS, help="the format, where the file's name does not tell it")
        charts = f"cumulative, distribution, ranking, versus, size, or {_FIGURE} (the figure of cases × methods)"
        add("--chart", default="", metavar="KEY", help=f"one chart, as .svg, .pdf or .png: {charts}")
        add("--case", action="append", default=[], metavar="NAME", help="repeatable: draw this case in the figure")
        add("--submission", default="", metavar="METHOD", help="this method's masks, as a .zip for the ISIC challenge")
        add_overwrite_flag(parser)

        add = parser.add_argument_group("what it is of").add_argument
        repeatable: dict[str, Any] = {"action": "append", "default": []}
        add("--run", type=commands.positive, metavar="ID", help="another run than a dataset's newest", **repeatable)
        add("--where", type=commands.condition, metavar="CONDITION", help="as split=test or 'ita<41'", **repeatable)
        add("--tag", default="", help="only the cases with this tag")
        add("--method", metavar="NAME", help="repeatable: only these methods", **repeatable)
        add("--metric", choices=METRICS, metavar="KEY", help="what to rank by (default: jaccard)", **repeatable)
        by = f"break down by this, by 'tag' or by {LESION_SIZE!r} (default: diagnosis)"
        add("--by", default="", metavar="ATTR", help=by)
        add("--group", default="", metavar="ATTR", help=f"resample by this, or {EACH_CASE!r} (default: patient)")
        add("--gross-error", type=float, default=GROSS_ERROR, metavar="LIMIT", help="default: %(default)s")
        overlap = "count train overlap, and references that began as a method's output, in verdicts"
        add("--include-flattering", dest="include_train_overlap", action="store_true", help=overlap)
        add("--missing-as-empty", action="store_true", help="score a missing prediction as an empty mask, as ISIC does")

        described = "Several datasets, runs or metrics, or either of these, make one table of methods by datasets."
        add = parser.add_argument_group("methods by datasets", described).add_argument
        add("--ours", default="", metavar="METHOD", help="test every other method against this one")
        add("--spread", choices=SPREADS, help="what stands beside each mean (default: sd)")

    def handle(self, *args: Any, **given: Any) -> None:
        runs = _find_runs([find_dataset(name) for name in given["datasets"]], given["run"])
        options = Options(
            case_filter=CaseFilter(given["where"], tag=given["tag"].strip()),
            metric=next(iter(given["metric"]), "jaccard"),
            by=given["by"],
            group=given["group"],
            gross_error=given["gross_error"],
            include_train_overlap=given["include_train_overlap"],
            missing_as_empty=given["missing_as_empty"],
        )
        view: Study | RunsOverview
        if runs[1:] or given["metric"][1:] or given["ours"] or given["spread"]:
            view = _overview(runs, options, given)
        else:
            view = _study(runs[0], options, given["method"])
        if not given["out"]:
            if needy := [name for name in ("format", "chart", "case", "submission") if given[name]]:
                raise InputError(f"--{needy[0]} needs --out.")
            text = summary_text(view) if isinstance(view, Study) else "\n".join([*view.mismatches, overview_text(view)])
            self.stdout.write(text)
            return
        out, outputs = Path(given["out"]), Outputs("report", given["overwrite"])
        if isinstance(view, Study):
            content = _content(view, out, given)
        else:
            content = _format(OVERVIEW_FORMATS, out, given, "must end in .tex, .pdf, .xlsx or .csv").write(view)
        outputs.write(out, content)
        for run in runs:
            record(None, run.dataset, "exported", f"{out.name} of run {run.pk}, {options.case_filter}")
        self.stdout.write(f"Wrote {out}.")


def _find_runs(datasets: list[Dataset], ids: list[int]) -> list[Run]:
    """Return, for each dataset, those of `ids` that are its own, or else its newest finished run."""
    named, runs = Run.objects.filter(dataset__in=datasets).in_bulk(ids), []
    if unknown := [pk for pk in ids if pk not in named]:
        raise InputError(f"{' or '.join(map(str, datasets))} has no run {unknown[0]}.")
    for dataset in dict.fromkeys(datasets):
        newest = dataset.runs.filter(state=Run.State.FINISHED).order_by("-pk")[:1]
        if not (own := [named[pk] for pk in ids if named[pk].dataset_id == dataset.pk] or list(newest)):
            raise InputError(f"{dataset} has no finished run. Make one with `evaluate`.")
        runs += own
    return runs


def _overview(runs: list[Run], options: Options, given: dict[str, Any]) -> RunsOverview:
    if single := [name for name in ("by", "chart", "case", "submission") if given[name]]:
        raise InputError(f"--{single[0]} is for one run and one metric, not for the table of methods by datasets.")
    ours, spread = given["ours"], given["spread"] or "sd"
    return RunsOverview(runs, options, metrics=given["metric"], methods=given["method"], ours=ours, spread=spread)


def _study(run: Run, options: Options, names: list[str]) -> Study:
    methods = tuple(str(each.pk) for name in names for each in named(name, contenders_of(run.configurations)))
    study = Study(run, replace(options, methods=methods, a=next(iter(methods), "")))
    if options.case_filter and not len(study.cases):
        raise InputError(f"No case of run {run.pk} has {options.case_filter}.")
    return study


def _among(name: str, methods: Iterable[str]) -> str:
    if name not in (known := list(methods)):
        raise InputError(f"This run has no method {name!r}. Choose from: {', '.join(known)}.")
    return name


def _suffix(out: Path) -> str:
    return out.suffix.lower().removeprefix(".")


def _format[View](formats: Mapping[str, Format[View]], out: Path, given: dict[str, Any], rule: str) -> Format[View]:
    if (kind := given["format"] or _suffix(out)) not in formats:
        raise InputError(f"{out.name} {rule}.")
    return formats[kind]


def _content(study: Study, out: Path, given: dict[str, Any]) -> Iterable[bytes]:
    if given["submission"]:
        from lesionweb.reports.formats.masks import submission_zip

        if _suffix(out) != "zip":
            raise InputError(f"{out.name} must end in .zip to hold a submission.")
        configurations = {file_name_of(each): each for each in study.run.configurations}
        return submission_zip(study, configurations[_among(given["submission"], configurations)])
    if given["chart"] or given["case"]:
        if _suffix(out) not in PICTURE_TYPES:
            raise InputError(f"{out.name} must end in .svg, .pdf or .png to hold a chart.")
        return [_picture(study, given["chart"] or _FIGURE, given["case"], _suffix(out))]
    rule = "must end in .pdf, .xlsx, .tex, .csv or .zip. For a picture, add --chart"
    return _format(FORMATS, out, given, rule).write(study)


def _picture(study: Study, key: str, names: list[str], suffix: str) -> bytes:
    from lesionweb.reports.charts.plates import named_cases, plate, telling_cases
    from segmentation.reports.charts.drawing import chart_file

    if key == _FIGURE:
        return plate(study, named_cases(study, "\n".join(names)) or telling_cases(study, study.cohort), suffix)
    return chart_file(study, study.cohort, find_chart(study, key).key, suffix)

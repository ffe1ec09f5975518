from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lesionweb.cli import commands
from lesionweb.cli.terminal import add_answer_flags, add_overwrite_flag, finish, with_progress
from segmentation.errors import InputError
from segmentation.io.questions import CHOICES, Reading
from segmentation.metrics.table import GROSS_ERROR, METRICS
from segmentation.outputs import Outputs
from segmentation.spreadsheets import csv_stream

if TYPE_CHECKING:
    from segmentation.results.cohorts import Cohort
    from segmentation.results.study import Study


class Command(commands.Command):
    help = "Score predictions against reference masks without a database, and compare them if there are several sets."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("truth", type=Path, metavar="TRUTH", help="a folder or archive of reference masks")
        sets = "masks or probability maps, any size; each set goes by its folder's name, or write NAME=PATH"
        parser.add_argument("predictions", nargs="+", metavar="PREDICTIONS", help=sets)
        parser.add_argument("--csv", type=Path, metavar="FILE", help="write every metric for each case")
        add_overwrite_flag(parser)
        parser.add_argument("--metric", choices=METRICS, default="jaccard", metavar="KEY", help="what to compare by")
        parser.add_argument("--by", default="", metavar="ATTR", help="break down by a column of a table in TRUTH")
        rule = "score a missing prediction as an empty mask, as ISIC does; otherwise it has no score"
        parser.add_argument("--missing-as-empty", action="store_true", help=rule)
        add_answer_flags(parser, "threshold", "lesion", "labels", "saved_as", "pairing", "drawn_on", "page")
        parser.add_argument("--truth-lesion", choices=CHOICES["lesion"], help="--lesion for the references")

    def handle(self, *args: Any, **options: Any) -> None:
        from segmentation.evaluating import FileSet, score_sets
        from segmentation.mask_sets import Remarks
        from segmentation.results.study import Options, Study

        remarks, outputs, readings = Remarks(), Outputs("score", options["overwrite"]), Reading.of_both(options)
        outputs.check(filter(None, [options["csv"]]))
        with ExitStack() as stack:
            truth = FileSet.of(options["truth"], stack)
            sets = {name: FileSet.of(path, stack) for name, path in _named(options["predictions"])}
            scores = score_sets(truth, sets, remarks, readings=readings, progress=with_progress)
        if scores:
            view = Options(metric=options["metric"], by=options["by"], missing_as_empty=options["missing_as_empty"])
            study = Study(scores, view)
            if options["csv"]:
                outputs.write(options["csv"], _table(study))
            for cohort in study.cohorts:
                self.stdout.write(_compared(study, cohort) if len(sets) > 1 or view.by else _summary(study, cohort))
                self.stdout.write("")
            self.stdout.write(readings[1].describe())
        finish(self, notes=remarks.notes, problems=remarks.problems)


def _named(arguments: list[str]) -> list[tuple[str, Path]]:
    """Name each set by its folder, and by those above it where that does not tell them apart."""
    texts = map(str, arguments)
    given = [text.partition("=")[::2] if "=" in text and not Path(text).exists() else ("", text) for text in texts]
    paths = [Path(path).resolve() for _, path in given]
    for depth in range(1, 1 + max(len(path.parts) for path in paths)):
        names = [name or "/".join(path.parts[-depth:]) for (name, _), path in zip(given, paths, strict=True)]
        if len(set(names)) == len(names):
            return [(name, Path(path)) for name, (_, path) in zip(names, given, strict=True)]
    raise InputError("A set of predictions, or its name, is given twice.")


def _table(study: Study) -> Iterator[bytes]:
    from segmentation.reports.rows import case_header, case_rows

    header = case_header(study)
    first = ["case", "method", *METRICS, "error", "rescaled"]
    order = [header.index(name) for name in dict.fromkeys([*first, *header])]
    texts = [*header, *study.names, *(name for each in study.methods for name in each.row_names)]
    texts += [value for key in study.scores.attribute_names for value in study.scores.attribute(key).values]
    names = ["failure" if header[at] == "error" else header[at] for at in order]
    return csv_stream(names, ([row[at] for at in order] for row in case_rows(study)), plain="".join(texts).isascii())


def _compared(study: Study, cohort: Cohort) -> str:
    from segmentation.reports.sections import comparison_section
    from segmentation.reports.summaries import metric_tables
    from segmentation.reports.text import section_text

    section = comparison_section(study, cohort)
    section.metrics.extend(metric_tables(study, cohort))
    return section_text(section)


def _summary(study: Study, cohort: Cohort) -> str:
    from segmentation.reports.cells import rounded
    from segmentation.statistics.summaries import gross_error, summarise

    scores, (method,), cases = study.scores, study.methods, cohort.cases
    split = scores.attribute("split")
    lines = [f"{split.values[split.codes[cases[0]]] or 'all cases':28}{'mean':>8}{'SD':>8}{'median':>8}{'n':>7}"]
    for key, metric in METRICS.items():
        found = summarise(scores.values(method, key, cases))
        figures = "".join(f"{rounded(each):>8}" for each in (found.mean, found.sd, found.median))
        lines.append(f"{metric.summary_label:28}{figures}{found.n:>7}")
    gross = gross_error(scores.by_replicate(method, "hammoude", cases))
    lines.append(f"Gross errors (Hammoude above {GROSS_ERROR:.2f}): {rounded(gross, '.1%')}")
    if missing := [study.names[case] for case in cases[method.pick(scores.missing, cases).all(axis=0)]]:
        some = ", ".join(missing[:5]) + (", …" if len(missing) > 5 else "")
        rule = "counted as empty" if scores.missing_as_empty else "with no score unless you add --missing-as-empty"
        lines.append(f"Missing: {len(missing)} of {len(cases)}, {rule} ({some}).")
    if rescaled := int((method.pick(scores.column("rescaled"), cases) == 1).sum()):
        lines.append(f"Scaled to the reference's size: {rescaled} of {len(cases) * len(method.rows)} predictions.")
    return "\n".join(lines)

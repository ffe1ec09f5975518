from argparse import ArgumentParser
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lesionweb import commands
from lesionweb.terminal import add_answer_flags, add_overwrite_flag, finish, with_progress
from segmentation.io.questions import CHOICES, Reading
from segmentation.metrics.table import GROSS_ERROR, METRICS
from segmentation.outputs import Outputs
from segmentation.spreadsheets import csv_stream

if TYPE_CHECKING:
    from segmentation.folders import Scores


class Command(commands.Command):
    help = "Score predictions against reference masks without a database. A missing prediction counts as an empty one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("truth", type=Path, metavar="TRUTH", help="a folder or archive of reference masks")
        parser.add_argument("predictions", type=Path, metavar="PREDICTIONS", help="masks or probability maps, any size")
        parser.add_argument("--csv", type=Path, metavar="FILE", help="write every metric for each case")
        add_overwrite_flag(parser)
        add_answer_flags(parser, "threshold", "lesion", "labels", "saved_as", "pairing", "drawn_on", "page")
        parser.add_argument("--truth-lesion", choices=CHOICES["lesion"], help="--lesion for the references")

    def handle(self, *args: Any, **options: Any) -> None:
        from segmentation.folders import Remarks, score_files

        remarks, outputs = Remarks(), Outputs("score", options["overwrite"])
        outputs.check(filter(None, [options["csv"]]))
        reading = Reading.of(options)
        of_truth = Reading.of(options | {"lesion": options["truth_lesion"], "threshold": None, "saved_as": None})
        scores = score_files(options["truth"], options["predictions"], (of_truth, reading), remarks, with_progress)
        if scores:
            if options["csv"]:
                outputs.write(options["csv"], self.table(scores, options["predictions"].resolve().name))
            for split in dict.fromkeys(scores.splits):
                self.summarise(split, scores)
            self.stdout.write(reading.describe())
        finish(self, notes=remarks.notes, problems=remarks.problems)

    def table(self, scores: Scores, method: str) -> Iterator[bytes]:
        rows = (
            [case, method, *values[: len(METRICS)].tolist(), "There is no prediction." * bool(missing), int(values[-1])]
            for case, values, missing in zip(scores.cases, scores.values, scores.missing, strict=True)
        )
        plain = method.isascii() and all(map(str.isascii, scores.cases))
        return csv_stream(["case", "method", *METRICS, "failure", "rescaled"], rows, plain=plain)

    def summarise(self, split: str, scores: Scores) -> None:
        from segmentation.folders import COLUMNS
        from segmentation.statistics.summaries import gross_error, in_summary_unit, summarise

        chosen = scores.splits == split
        columns = dict(zip(COLUMNS, scores.values[chosen].T, strict=True))
        self.stdout.write(f"{split or 'all cases':28}{'mean':>8}{'SD':>8}{'median':>8}{'n':>7}")
        for key, metric in METRICS.items():
            summary = summarise(in_summary_unit(columns, key))
            figures = ("–" if value is None else f"{value:.3f}" for value in (summary.mean, summary.sd, summary.median))
            self.stdout.write(f"{metric.summary_label:28}{''.join(f'{each:>8}' for each in figures)}{summary.n:>7}")
        self.stdout.write(f"Gross errors (Hammoude above {GROSS_ERROR:.2f}): {gross_error(columns['hammoude']):.1%}")
        if failed := list(compress(scores.cases, chosen & scores.missing)):
            some = ", ".join(failed[:5]) + (", …" if len(failed) > 5 else "")
            self.stdout.write(f"Failures: {len(failed)} missing, counted as empty ({some}).")
        if rescaled := int(columns["rescaled"].sum()):
            self.stdout.write(f"Scaled to the reference's size: {rescaled} of {chosen.sum()} predictions.")
        self.stdout.write("")

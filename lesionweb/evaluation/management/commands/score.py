from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lesionweb import commands
from lesionweb.terminal import add_overwrite_flag, add_reading_flags, finish, with_progress
from segmentation.io.questions import Reading
from segmentation.metrics.table import GROSS_ERROR, METRICS
from segmentation.outputs import Outputs
from segmentation.spreadsheets import csv_bytes

if TYPE_CHECKING:
    from segmentation.folders import ScoredCase


class Command(commands.Command):
    help = "Score predictions against reference masks without a database. A missing prediction counts as an empty one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("truth", type=Path, metavar="TRUTH", help="a folder or archive of reference masks")
        parser.add_argument("predictions", type=Path, metavar="PREDICTIONS", help="masks or probability maps, any size")
        parser.add_argument("--csv", type=Path, metavar="FILE", help="write every metric for each case")
        add_overwrite_flag(parser)
        add_reading_flags(parser, predictions=True)
        parser.add_argument(
            "--truth-lesion", choices=["white", "black"], default="", help="--lesion for the references"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        from segmentation.folders import Remarks, score_files

        remarks, outputs = Remarks(), Outputs("score", options["overwrite"])
        outputs.check(filter(None, [options["csv"]]))
        readings = (
            Reading(labels=options["labels"], lesion=options["truth_lesion"]),
            Reading(labels=options["labels"], lesion=options["lesion"], threshold=options["threshold"]),
        )
        cases = score_files(options["truth"], options["predictions"], readings, remarks, with_progress)
        if target := options["csv"]:
            method = options["predictions"].resolve().name
            rows = (
                [each.case, method, *(each.values[key] for key in METRICS), each.failure, each.values["rescaled"]]
                for each in cases
            )
            outputs.write(target, csv_bytes(["case", "method", *METRICS, "failure", "rescaled"], rows))
        for split in dict.fromkeys(each.split for each in cases):
            self.summarise(split, [each for each in cases if each.split == split])
        self.stdout.write(f"Any probability maps were cut at {options['threshold'] or 0.5:g}.")
        finish(self, notes=remarks.notes, problems=remarks.problems)

    def summarise(self, split: str, cases: list[ScoredCase]) -> None:
        from segmentation.statistics.summaries import columns_of, gross_error, in_summary_unit, summarise

        columns = columns_of((each.values for each in cases), (*METRICS, "diagonal", "rescaled"))
        self.stdout.write(f"{split or 'all cases':28}{'mean':>8}{'SD':>8}{'median':>8}{'n':>7}")
        for key, metric in METRICS.items():
            summary = summarise(in_summary_unit(columns, key))
            figures = ("–" if value is None else f"{value:.3f}" for value in (summary.mean, summary.sd, summary.median))
            self.stdout.write(f"{metric.summary_label:28}{''.join(f'{each:>8}' for each in figures)}{summary.n:>7}")
        self.stdout.write(f"Gross errors (Hammoude above {GROSS_ERROR:.2f}): {gross_error(columns['hammoude']):.1%}")
        if failed := [each.case for each in cases if each.failure]:
            some = ", ".join(failed[:5]) + (", …" if len(failed) > 5 else "")
            self.stdout.write(f"Failures: {len(failed)} missing or unreadable, counted as empty ({some}).")
        if rescaled := int(columns["rescaled"].sum()):
            self.stdout.write(f"Scaled to the reference's size: {rescaled} of {len(cases)} predictions.")
        self.stdout.write("")

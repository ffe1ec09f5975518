import shlex
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from lesionweb.cli import commands
from lesionweb.cli.terminal import add_overwrite_flag
from lesionweb.datasets.cases.filters import CaseFilter
from lesionweb.datasets.services import find_dataset
from lesionweb.evaluation.configurations.services import method_named, settings_of
from lesionweb.evaluation.tuning.job import TRIALS, findings, start_tuning
from lesionweb.jobs.control import cancel_job
from lesionweb.jobs.foreground import see_through
from segmentation.errors import InputError
from segmentation.models.thresholds import ThresholdParams
from segmentation.outputs import Outputs
from segmentation.settings import SUFFIX


class Command(commands.Command):
    help = "Fit a method's parameters to a dataset's references, and save the winner under a name."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("dataset")
        parser.add_argument("--method", required=True, metavar="KEY", help="or a saved name, to start from")
        parser.add_argument("--where", action="append", default=[], type=commands.condition, metavar="ATTR=VALUE")
        parser.add_argument("--name", default="", help="default: KEY-tuned")
        parser.add_argument(
            "--trials",
            type=commands.positive,
            default=TRIALS,
            metavar="N",
            help="default: %(default)s; the network needs none",
        )
        parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
        parser.add_argument("--fresh", action="store_true", help="start from the untuned values, not from the defaults")
        parser.add_argument(
            "--param", action="append", default=[], type=commands.assignment, metavar="NAME=VALUE", help="start here"
        )
        parser.add_argument("--out", type=Path, metavar="FILE.json", help="also save it as a file, for Python")
        add_overwrite_flag(parser)

    def handle(self, **options: Any) -> None:
        dataset, out = find_dataset(options["dataset"]), options["out"]
        method, outputs = method_named(options["method"], None, dataset), Outputs("tune", options["overwrite"])
        if out:
            if out.suffix.lower() != SUFFIX:
                raise InputError(f"A file of settings ends in {SUFFIX}.")
            outputs.check([out])
        # What was declared about a model is not tuned, so --fresh keeps it.
        kind = ThresholdParams if isinstance(method.defaults, ThresholdParams) else type(method.defaults)
        untuned = kind().model_dump() if options["fresh"] else {}
        tuning = start_tuning(
            dataset=dataset,
            start=options["method"],
            name=options["name"],
            case_filter=CaseFilter(tuple(options["where"])),
            changes=untuned | dict(options["param"]),
            trials=options["trials"],
            seed=options["seed"],
        )
        assert tuning.job
        try:
            see_through(tuning.job)
        except KeyboardInterrupt:
            cancel_job(tuning.job)
            raise
        tuning.refresh_from_db()
        winner = tuning.configuration
        assert winner
        version = f", as version {winner.revision} of that name; the earlier ones stay" if winner.revision > 1 else ""
        lines = [
            *(f"{name}={value}" for name, value in winner.params.items()),
            "",
            *findings(tuning),
            f"Saved as {winner.name}{version}. Try it on other cases:",
            f"  {shlex.join(['lesionweb', 'evaluate', dataset.name, '--method', winner.name])}",
        ]
        self.stdout.write("\n".join(lines))
        if out:
            outputs.write(out, settings_of(winner).encode())

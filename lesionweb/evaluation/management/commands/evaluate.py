from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import call_command

from lesionweb.cli import commands
from lesionweb.cli.terminal import add_overwrite_flag
from segmentation.errors import InputError
from segmentation.methods import DEFAULT_METHOD, method_keys
from segmentation.outputs import Outputs


class Command(commands.Command):
    help = "Run methods on a dataset without a server, and print the summary table. Stored results are reused."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("dataset")
        parser.add_argument(
            "--method",
            action="append",
            help=f"repeatable: {', '.join(method_keys())}, or the name of a model, predictions or saved settings. "
            "Other settings follow a colon, as in 'ncarg:margin=1,remove_hair=false'",
        )
        parser.add_argument("--where", action="append", default=[], type=commands.condition, metavar="CONDITION")
        parser.add_argument("--rater", default="", help="score against this rater, or 'majority'")
        parser.add_argument("--workers", type=commands.positive, metavar="N", help="default: by the number of cores")
        parser.add_argument("--csv", type=Path, metavar="FILE", help="also write a row per case and method")
        add_overwrite_flag(parser)

    def handle(self, **options: Any) -> None:
        from lesionweb.datasets.cases.filters import CaseFilter
        from lesionweb.datasets.cases.measuring import measure_cases, unmeasured_cases
        from lesionweb.datasets.services import find_dataset
        from lesionweb.evaluation.configurations.ablations import resolve_variant
        from lesionweb.evaluation.runs.services import cancel_run, start_run
        from lesionweb.jobs.control import start_job
        from lesionweb.jobs.foreground import see_through
        from lesionweb.jobs.workers import default_workers

        dataset, csv = find_dataset(options["dataset"]), options["csv"]
        if csv and not csv.parent.is_dir():  # Before the run, which may be long.
            raise InputError(f"There is no folder {csv.parent} to write {csv.name} in.")
        Outputs("report", options["overwrite"]).check([csv] if csv else [])
        if (
            options["where"] and unmeasured_cases().filter(dataset=dataset).exists()
        ):  # No worker has run since an upgrade.
            see_through(start_job(measure_cases, dataset=dataset))
        run = start_run(
            dataset=dataset,
            configurations=[
                each for name in options["method"] or [DEFAULT_METHOD] for each in resolve_variant(name, dataset)
            ],
            case_filter=CaseFilter(tuple(options["where"])),
            rater=options["rater"],
        )
        assert run.job
        try:
            see_through(run.job, workers=min(options["workers"] or default_workers(), run.case_count))
        except KeyboardInterrupt:
            cancel_run(run)
            raise
        run.refresh_from_db()
        if run.state != run.State.FINISHED:
            raise InputError("Someone cancelled the run. What it had stored is kept.")
        call_command("report", f"#{dataset.pk}", run=[run.pk], stdout=self.stdout)
        if csv:
            call_command(
                "report",
                f"#{dataset.pk}",
                run=[run.pk],
                out=csv,
                format="csv",
                overwrite=options["overwrite"],
                stdout=self.stdout,
            )

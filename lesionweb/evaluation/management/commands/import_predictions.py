from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from lesionweb import commands
from lesionweb.terminal import add_import_flags, add_reading_flags, finish, write_report


class Command(commands.Command):
    help = "Import a model's masks or probability maps. Their name then works as a method on the dataset."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="folders or archives; folds and seeds")
        parser.add_argument("--dataset", required=True, metavar="NAME")
        parser.add_argument("--name", required=True, metavar="LABEL", help="a name in use gets a new version")
        add_reading_flags(parser, predictions=True)
        add_import_flags(parser)

    def handle(self, *, name: str, **options: Any) -> None:
        from lesionweb.datasets.importing.services import discard_import
        from lesionweb.datasets.importing.summary import REPORT_HEADER, Summary
        from lesionweb.datasets.services import find_dataset
        from lesionweb.evaluation.uploads.foreground import import_to_end
        from lesionweb.evaluation.uploads.job import remove_abandoned
        from lesionweb.evaluation.uploads.services import begin_predictions
        from segmentation.io.entries import check_paths

        check_paths(options["paths"])
        dataset = find_dataset(options["dataset"])
        intake = begin_predictions(dataset=dataset, name=name, answers=options, paths=options["paths"])
        problems = import_to_end(self, intake)
        write_report(options["report"], REPORT_HEADER, Summary(intake).rows())
        if not intake.digest and not intake.working:  # The next attempt starts afresh, and gets this version's number.
            discard_import(intake=intake)
            remove_abandoned()
        finish(self, notes=[], problems=problems)

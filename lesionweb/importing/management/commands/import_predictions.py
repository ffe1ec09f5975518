from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from lesionweb.cli import commands
from lesionweb.cli.terminal import add_answer_flags, finish
from lesionweb.importing.terminal import add_import_flags, check_files, import_to_end


class Command(commands.Command):
    help = "Import a model's masks or probability maps. Their name then works as a method on the dataset."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="folders or archives; folds and seeds")
        parser.add_argument("--dataset", required=True, metavar="NAME")
        parser.add_argument("--name", required=True, metavar="LABEL", help="a name in use gets a new version")
        add_answer_flags(parser, "threshold", "lesion", "labels", "saved_as", "drawn_on", "pairing", "page")
        add_import_flags(parser)

    def handle(self, *, name: str, **options: Any) -> None:
        from lesionweb.datasets.services import find_dataset
        from lesionweb.importing.services import begin_import, discard_import

        check_files(options)
        dataset = find_dataset(options["dataset"])
        intake = begin_import(dataset=dataset, method=name, answers=options, paths=options["paths"])
        problems = import_to_end(self, intake, options)
        if not intake.version and not intake.working:  # The next attempt starts afresh, and gets this version's number.
            discard_import(intake=intake)
        finish(self, notes=[], problems=problems)

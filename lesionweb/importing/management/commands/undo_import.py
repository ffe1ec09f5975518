from argparse import ArgumentParser
from typing import Any

from lesionweb.cli import commands
from segmentation.errors import InputError


class Command(commands.Command):
    help = "Take back what an import added: its cases, masks, attributes and predictions."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dataset", required=True, metavar="NAME")
        parser.add_argument(
            "--number", type=commands.positive, metavar="N", help="as its report gives (default: the last)"
        )
        parser.add_argument(
            "--with-runs", action="store_true", help="also delete the runs and predictions that rest on it"
        )

    def handle(self, **options: Any) -> None:
        from lesionweb.datasets.models import Import
        from lesionweb.datasets.services import find_dataset
        from lesionweb.importing.undoing import Undoing, undo_import
        from lesionweb.jobs.foreground import see_through

        imports = find_dataset(options["dataset"]).imports.exclude(stage=Import.Stage.UPLOADING).order_by("pk")
        chosen = (
            imports.filter(pk=options["number"]) if options["number"] else imports.exclude(stage=Import.Stage.UNDONE)
        )
        if not (intake := chosen.last()):
            raise InputError("The dataset has no such import.")
        undoing = Undoing(intake)
        sentences = undoing.sentences()
        if undoing.takes_more and not options["with_runs"]:
            raise InputError(f"Nothing was changed. {' '.join(sentences)} Add --with-runs if that is meant.")
        undo_import(intake=intake)
        if intake.job:
            see_through(intake.job)
        self.stdout.write(f"Undid the import of {intake}. {' '.join(sentences)}")

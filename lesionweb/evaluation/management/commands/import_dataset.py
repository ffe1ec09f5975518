from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from lesionweb import commands
from lesionweb.terminal import add_import_flags, add_reading_flags, finish, write_report


class Command(commands.Command):
    help = "Import photos, masks and tables into a dataset. Importing the same files again changes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="folders, archives, pictures, tables")
        parser.add_argument("--dataset", required=True, metavar="NAME", help="made if there is none of that name")
        parser.add_argument(
            "--second-mask",
            choices=["rater", "replace", "prediction", "skip"],
            help="what a mask is where its case already has another",
        )
        parser.add_argument("--name", help="of the rater or the predictions, with --second-mask")
        add_reading_flags(parser, predictions=False)
        add_import_flags(parser)

    def handle(self, **options: Any) -> None:
        from lesionweb.datasets.importing.answers import check_answers
        from lesionweb.datasets.importing.services import begin_import
        from lesionweb.datasets.importing.summary import REPORT_HEADER, Summary
        from lesionweb.datasets.models import Dataset
        from lesionweb.datasets.services import find_dataset
        from lesionweb.evaluation.uploads.foreground import import_to_end
        from lesionweb.evaluation.uploads.services import check_prediction_name
        from segmentation.io.entries import check_paths

        check_paths(options["paths"])
        answers, before = check_answers(options), set(Dataset.objects.values_list("pk", flat=True))
        dataset = find_dataset(options["dataset"], create=True)
        check_prediction_name(answers, dataset)
        intake = begin_import(dataset=dataset, answers=answers, paths=options["paths"])
        problems = import_to_end(self, intake)
        write_report(options["report"], REPORT_HEADER, Summary(intake).rows())
        if not intake.working and not intake.items.exclude(role="").exists():
            problems = problems or ["There is no photo, mask or table among these files."]
            if dataset.pk not in before:
                dataset.delete()
        finish(self, notes=[], problems=problems)

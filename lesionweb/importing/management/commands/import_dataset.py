from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from lesionweb.cli import commands
from lesionweb.cli.terminal import add_answer_flags, finish
from lesionweb.importing.terminal import add_import_flags, check_files, import_to_end


class Command(commands.Command):
    help = "Import photos, masks and tables into a dataset. Importing the same files again changes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="folders, archives, pictures, tables")
        parser.add_argument("--dataset", required=True, metavar="NAME", help="made if there is none of that name")
        add_answer_flags(parser, "second_mask")
        parser.add_argument("--name", help="of the rater or the predictions, with --second-mask")
        add_answer_flags(parser, "lesion", "labels", "drawn_on", "pairing", "role", "changed_photo", "conflict")
        add_answer_flags(parser, "encoding", "page")
        add_import_flags(parser)

    def handle(self, **options: Any) -> None:
        from django.db import transaction

        from lesionweb.datasets.models import Dataset
        from lesionweb.datasets.services import find_dataset
        from lesionweb.importing.services import begin_import
        from lesionweb.storage.orphans import delete_with_files

        check_files(options)
        before = set(Dataset.objects.values_list("pk", flat=True))
        with transaction.atomic():
            dataset = find_dataset(options["dataset"], create=True)
            intake = begin_import(dataset=dataset, answers=options, paths=options["paths"])
        problems = import_to_end(self, intake, options)
        if not intake.working and not intake.items.exclude(state__in=["refused", "passed"]).exists():
            if not intake.items.exclude(role="").exists():
                problems = problems or ["There is no photo, mask or table among these files."]
            if dataset.pk not in before:
                delete_with_files(Dataset.objects.filter(pk=dataset.pk))
        finish(self, notes=[], problems=problems)

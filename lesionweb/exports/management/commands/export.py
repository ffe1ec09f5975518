from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.http import QueryDict

from lesionweb.cli import commands
from lesionweb.datasets.activity import record
from lesionweb.datasets.cases.filters import CaseFilter
from lesionweb.datasets.services import find_dataset
from lesionweb.downloads.making import write_download
from lesionweb.exports.choices import DEFAULT_MARGIN, FORMATS, PHOTOS, Export
from lesionweb.exports.making import content, count_cases
from segmentation.errors import InputError
from segmentation.outputs import Outputs


class Command(commands.Command):
    help = "Write a dataset's references, or a method's results, for another tool."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("dataset")
        add = parser.add_argument_group("what to write").add_argument
        add("--out", type=Path, required=True, metavar="FILE", help="a .zip; measurements may also be a .csv")
        add("--format", choices=FORMATS, default="isic", help="default: %(default)s")
        add("--photos", choices=PHOTOS, default="stripped", help="default: stripped of place, date and camera")
        margin = "of a crop, as a percentage of the lesion's length (default: %(default)s)"
        add("--margin", type=int, default=DEFAULT_MARGIN, metavar="PERCENT", help=margin)
        add("--background", choices=("kept", "blank"), default="kept", help="the skin in a crop (default: kept)")
        add("--overwrite", action="store_true", help="replace a file that this command did not write")

        add = parser.add_argument_group("what it is of").add_argument
        add("--method", default="", metavar="NAME", help="this method's results, in place of the references")
        add("--where", type=commands.condition, action="append", default=[], metavar="ATTR=VALUE")
        add("--tag", default="", help="only cases with this tag")
        add("--search", default="", metavar="TEXT", help="only cases with this in their name or notes")

    def handle(self, *args: Any, **given: Any) -> None:
        out = Path(given["out"])
        query = QueryDict(CaseFilter(tuple(given["where"]), given["search"], given["tag"]).query, mutable=True)
        for name in ("format", "photos", "margin", "background", "method"):
            query[name] = str(given[name])
        query["zipped"] = str(out.suffix.lower() == ".zip")
        export = Export.from_query(find_dataset(given["dataset"]), query)
        if out.suffix.lower() != (".zip" if export.zipped else ".csv"):
            raise InputError(f"{out.name} must end in .zip{'' if export.zipped else ' or .csv'}.")
        count = count_cases(export)
        with Outputs("export", given["overwrite"]).open(out) as file:
            tally = write_download(content, export.arguments, file, count=count)
        record(None, export.dataset, "exported", str(export))
        self.stdout.write(f"Wrote {out}: {export}.")
        if bare := count - export.masks.count():
            self.stdout.write(f"{bare:,} of its {count:,} cases have no mask.")
        for name, reason in tally.skipped:
            self.stderr.write(f"{name}: {reason}")
        if tally.skipped:
            raise CommandError(f"{len(tally.skipped):,} of {count:,} cases could not be read. The rest is whole.")

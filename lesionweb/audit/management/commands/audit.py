from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from lesionweb.audit.auditing import start_audit
from lesionweb.audit.findings import counts_of, findings_csv, findings_of
from lesionweb.cli import commands
from lesionweb.cli.terminal import add_overwrite_flag
from lesionweb.datasets.services import find_dataset
from lesionweb.jobs.control import cancel_job
from lesionweb.jobs.foreground import see_through
from segmentation.outputs import Outputs

EXAMPLES = 5


class Command(commands.Command):
    help = "Find copies of photos, patients or lesions in two splits, and broken references."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("dataset", nargs="+", help="several are also checked against each other")
        parser.add_argument("--csv", type=Path, metavar="FILE", help="write every finding")
        add_overwrite_flag(parser)

    def handle(self, *, dataset: list[str], csv: Path | None, overwrite: bool, **options: Any) -> None:
        datasets, outputs = [find_dataset(name) for name in dataset], Outputs("audit", overwrite)
        outputs.check([csv] if csv else [])
        job = start_audit(datasets)
        try:
            see_through(job)
        except KeyboardInterrupt:
            cancel_job(job)
            raise
        found = findings_of(datasets, datasets)
        for kind, count in counts_of(found):
            self.stdout.write(f"{kind.capitalize()}: {count:,}")
            for each in found.filter(kind=kind)[:EXAMPLES]:
                self.stdout.write(f"  {each.case} and {each.other}" if each.other else f"  {each.case}")
        if not found.exists():
            self.stdout.write("No copies, leaks or broken references were found.")
        if csv:
            outputs.write(csv, findings_csv(found))

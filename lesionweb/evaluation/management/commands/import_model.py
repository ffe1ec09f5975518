import shlex
from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lesionweb.cli import commands
from lesionweb.evaluation.own_models.flags import add_model_flags, declared_by

if TYPE_CHECKING:
    from lesionweb.evaluation.models import ModelFile
    from segmentation.methods.base import Params

CLEARLY_BETTER = 0.1
"""In Jaccard, on a few cases."""


class Command(commands.Command):
    help = "Import an ONNX model. Its name then works as a method. Size, layout and outputs are read from its graph."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.onnx")
        parser.add_argument("--dataset", required=True, metavar="NAME")
        parser.add_argument("--name", required=True, metavar="LABEL", help="a name in use gets a new version")
        add_model_flags(parser)
        parser.add_argument(
            "--param",
            action="append",
            default=[],
            type=commands.assignment,
            metavar="NAME=VALUE",
            help="threshold, resize, output or lesion_channel",
        )

    def handle(self, *, file: Path, name: str, **options: Any) -> None:
        from lesionweb.datasets.services import find_dataset
        from lesionweb.evaluation.own_models.services import declare, store_model

        dataset, declared = find_dataset(options["dataset"]), declared_by(options)
        with file.open("rb") as opened:
            size = file.stat().st_size
            row = store_model(dataset=dataset, name=name, file=opened, filename=file.name, size=size, declared=declared)
        saved, method = declare(model_file=row, declared=declared), row.method()
        params = method.params(saved.params)
        self.stdout.write(f"{saved.name}, version {saved.revision}. {method.description}")
        self.stdout.write(f"Declared: {', '.join(f'{field}={value}' for field, value in params)}")
        self.compare(row, params)
        self.stdout.write(
            f"Run it with:\n  {shlex.join(['lesionweb', 'evaluate', dataset.name, '--method', saved.name])}"
        )

    def compare(self, row: ModelFile, params: Params) -> None:
        """Do what the model's page does: show how each declaration fares on a few cases."""
        from functools import cache

        from lesionweb.evaluation.own_models.previews import alternatives, mean_jaccard, preview, preview_cases
        from segmentation.errors import InputError

        cases, method = [case for case in preview_cases(row.dataset) if case.reference], row.method()

        @cache
        def jaccard(tried: Params) -> float | None:
            try:
                return mean_jaccard([preview(case, method, tried) for case in cases])
            except InputError:
                return None

        if (own := jaccard(params)) is None:
            return
        self.stdout.write(f"Jaccard on {len(cases)} of the dataset's cases, changing one declaration at a time:")
        best, change = own, ""
        for field, others in alternatives(params).items():
            scores = {value: found for value, other in others.items() if (found := jaccard(other)) is not None}
            self.stdout.write(f"  {field:16}{'   '.join(f'{value}: {found:.2f}' for value, found in scores.items())}")
            best, change = max((best, change), *((found, f"{field}={value}") for value, found in scores.items()))
        if best > own + CLEARLY_BETTER:
            self.stderr.write(
                f"It does far better with {change} ({best:.2f}, not {own:.2f}). If that is how it was trained, "
                f"import it again with --param {change}."
            )

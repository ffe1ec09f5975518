from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from lesionweb.cli import commands
from lesionweb.cli.saved_names import method_called
from lesionweb.cli.terminal import add_answer_flags, add_overwrite_flag, finish, with_progress
from lesionweb.evaluation.own_models.flags import add_model_flags, declared_by
from segmentation.io.questions import Reading
from segmentation.methods import DEFAULT_METHOD, method_keys


class Command(commands.Command):
    help = "Outline photos without a database. Writes <case>_segmentation.png, lesion white, at each photo's size."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("images", nargs="*", type=Path, metavar="IMAGES", help="photos, folders or archives")
        parser.add_argument(
            "--method",
            default=DEFAULT_METHOD,
            metavar="KEY",
            help=f"{', '.join(method_keys())}, FILE.onnx, or a saved name or its FILE.json (default: %(default)s)",
        )
        parser.add_argument("--param", action="append", default=[], type=commands.assignment, metavar="NAME=VALUE")
        target = parser.add_mutually_exclusive_group(required=True)
        target.add_argument("--out", type=Path, metavar="DIR", help="the folder for the masks")
        target.add_argument("--list-params", action="store_true", help="describe the method's parameters instead")
        add_overwrite_flag(parser)
        add_answer_flags(parser, "role", "page")
        add_model_flags(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["list_params"]:
            self.describe(options["method"])
            return
        from segmentation.folders import Remarks, segment_files

        remarks, out = Remarks(), options["out"]
        count = segment_files(
            options["images"],
            out,
            method_called(options["method"]),
            declared_by(options),
            remarks,
            with_progress,
            reading=Reading.of(options),
            overwrite=options["overwrite"],
        )
        self.stdout.write(f"Wrote {count} {'mask' if count == 1 else 'masks'} to {out}.")
        finish(self, notes=remarks.notes, problems=remarks.problems)

    def describe(self, key: str) -> None:
        method = method_called(key)
        self.stdout.write(f"{method.label}: {method.description}")
        for name, schema in method.defaults.model_json_schema()["properties"].items():
            values = schema.get("enum") or [schema.get("minimum", "false"), schema.get("maximum", "true")]
            allowed = (" to " if "minimum" in schema else ", ").join(map(str, values))
            self.stdout.write(f"  {name}={getattr(method.defaults, name)} ({allowed})  {schema.get('description', '')}")

"""The flags by which commands declare what a model's graph cannot say."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping
from typing import Any


def add_model_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("how an ONNX model's pictures were prepared (the first choice is the default)")
    group.add_argument(
        "--input", choices=["0-1", "0-255", "imagenet", "centred"], help="the range of values; centred is -1 to 1"
    )
    group.add_argument("--channels", choices=["rgb", "bgr"])
    group.add_argument("--fit", choices=["squeeze", "pad", "pad-corner"], help="how a photo gets the model's shape")
    group.add_argument("--size", type=_size, metavar="WIDTHxHEIGHT", help="where the graph leaves it open")


def declared_by(options: Mapping[str, Any]) -> dict[str, object]:
    """Return the parameters that those flags and `--param` set."""
    flags = {name: options[name] for name in ("input", "channels", "fit") if options[name]}
    return dict(options["param"]) | flags | (options["size"] or {})


def _size(text: str) -> dict[str, int]:
    if not (sides := re.fullmatch(r"(\d+)(?:\s*[x×]\s*(\d+))?", text.strip().lower())):
        raise ArgumentTypeError(f"{text!r} is not a size such as 256 or 256x192")
    return {"width": int(sides[1]), "height": int(sides[2] or sides[1])}

"""What a model's graph says about itself: its size, layout and output."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import IO, Any, Literal

import numpy as np
from numpy.typing import NDArray

from segmentation.arrays import Pixels
from segmentation.errors import InputError
from segmentation.io.limits import Limits
from segmentation.models.guard import Guard, ModelError, guard_of
from segmentation.synthetic import draw_lesion

LONGEST_SIDE = 2048
LARGEST_BATCH = 64
USUAL_SIDES = (256, 224, 512)
"""A graph that leaves its size open starts with the first of these that it can run."""

OUTPUTS_TRIED = 8
INPUT_TYPES = {
    "tensor(float)": "float32",
    "tensor(float16)": "float16",
    "tensor(double)": "float64",
    "tensor(uint8)": "uint8",
}
GIVE_LOGITS = {"Conv", "ConvTranspose", "BatchNormalization", "LogSoftmax"}
GIVE_PROBABILITIES = {"Sigmoid", "HardSigmoid", "Softmax"}

_FROM_PYTORCH = (
    "A PyTorch checkpoint or a pickle is never opened, because it can run any code. Export the model to ONNX: "
    "torch.onnx.export(model.eval(), (torch.rand(1, 3, 256, 256),), 'model.onnx', external_data=False)."
)
_FROM_KERAS = "This is a Keras file. Export the model to ONNX: model.export('model.onnx', format='onnx')."
OTHER_SUFFIXES = dict.fromkeys(
    (".pt", ".pth", ".ckpt", ".pkl", ".pickle", ".joblib", ".safetensors"), _FROM_PYTORCH
) | dict.fromkeys((".h5", ".hdf5", ".keras"), _FROM_KERAS)
OTHER_SIGNATURES = {b"PK\x03\x04": _FROM_PYTORCH, b"\x80": _FROM_PYTORCH, b"\x89HDF": _FROM_KERAS}


@dataclass(frozen=True)
class Graph:
    """How to feed a model and read its answer. The site stores these fields."""

    height: int
    width: int
    any_size: bool
    """The graph leaves its size open, and `height` and `width` are only a size that it can run."""
    channels_first: bool
    colours: int
    batch: int
    """The length of the input's batch axis, or 0 if it has none."""
    dtype: str
    output_name: str = ""
    output_channels: int = 1
    output: Literal["logits", "probabilities"] = "logits"

    def __str__(self) -> str:
        size = "of any size" if self.any_size else f"of {self.width} × {self.height} pixels"
        return (
            f"It takes a {'colour' if self.colours == 3 else 'grey'} picture {size}, channels "
            f"{'first' if self.channels_first else 'last'}, and gives "
            f"{'two channels' if self.output_channels == 2 else 'one channel'} of {self.output}."
        )

    def run(self, guard: Guard, read: Callable[[], bytes], picture: NDArray[Any]) -> NDArray[np.float32]:
        """Give the model rows × columns × colours, and return its output without axes of length one."""
        laid_out = (picture.transpose(2, 0, 1) if self.channels_first else picture).astype(self.dtype)
        return guard.run(read, laid_out, batch=self.batch, output=self.output_name).squeeze()


def read_model_file(file: IO[bytes], name: str, size: int) -> bytes:
    """Return a file's bytes, unless its name, size or first bytes rule it out."""
    if advice := OTHER_SUFFIXES.get(PurePath(name).suffix.lower()):
        raise InputError(advice)
    Limits.current().check_model(size)
    content = file.read(size)
    for signature, advice in OTHER_SIGNATURES.items():
        if content.startswith(signature):
            raise InputError(advice)
    return content


def read_graph(content: bytes) -> Graph:
    """Load a model in the guarded process and try it on a drawn picture. Raise InputError if it cannot be used."""
    guard = guard_of(hashlib.sha256(content).hexdigest())
    ends = guard.start(lambda: content)
    first, *others = _inputs(ends["inputs"])
    try:
        return _with_output(first, ends["outputs"], guard, lambda: content)
    except ModelError as error:
        for graph in others if error.kind == "failed" else ():
            with suppress(ModelError):
                return _with_output(graph, ends["outputs"], guard, lambda: content)
        raise


def channels_of(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return a squeezed output as channels × rows × columns, or raise InputError if it is no map of a lesion."""
    if values.ndim == 3 and values.shape[2] < values.shape[0]:
        values = values.transpose(2, 0, 1)
    if values.ndim not in (2, 3) or min(values.shape[-2:]) <= 2:
        shape = " × ".join(map(str, values.shape)) or "1"
        raise InputError(f"The model gives {shape} values, which is not a map of the picture. Is it a classifier?")
    if values.ndim == 3 and len(values) > 2:
        raise InputError(
            f"The model gives {len(values)} channels. Export it with one, the lesion, or two, background and lesion."
        )
    return values.reshape(-1, *values.shape[-2:])


def _inputs(inputs: list[dict[str, Any]]) -> Iterator[Graph]:
    """Yield the ways of feeding the model that are worth a try."""
    if len(inputs) != 1:
        raise InputError(f"The model has {len(inputs)} inputs. It must have one, the picture.")
    kind, shape = inputs[0]["type"], [n if n and n > 0 else None for n in inputs[0]["shape"]]
    if kind not in INPUT_TYPES:
        raise InputError(f"The model takes a {kind}. It must take floats or bytes (uint8).")
    channels_first = len(shape) >= 3 and (shape[-3] in (1, 3) or shape[-1] not in (1, 3))
    colours, height, width = (
        (shape[-3:] if channels_first else [*shape[-1:], *shape[-3:-1]]) if len(shape) in (3, 4) else (0, 0, 0)
    )
    if colours not in (1, 3, None):
        written = " × ".join(str(n or "any") for n in shape) or "of no stated shape"
        raise InputError(f"The model's input is {written}. It must be a picture with one or three channels.")
    batch = (shape[0] or 1) if len(shape) == 4 else 0
    if max(height or 0, width or 0) > LONGEST_SIDE or batch > LARGEST_BATCH:
        raise InputError(
            f"The model's input is {' × '.join(str(n or 'any') for n in shape)}, over the limit of {LONGEST_SIDE} "
            f"pixels a side and {LARGEST_BATCH} pictures a batch."
        )
    any_size = not (height and width)
    for side in USUAL_SIDES if any_size else USUAL_SIDES[:1]:
        yield Graph(height or side, width or side, any_size, channels_first, colours or 3, batch, INPUT_TYPES[kind])


def _with_output(graph: Graph, outputs: list[dict[str, Any]], guard: Guard, read: Callable[[], bytes]) -> Graph:
    """Take the first output that is a map. Later ones are usually coarser copies, for deep supervision."""
    drawn: Pixels = draw_lesion(0, (graph.height, graph.width))[0][..., : graph.colours]
    pictures: list[NDArray[Any]] = [drawn] if graph.dtype == "uint8" else [drawn / 255, drawn / 64 - 2, drawn]
    refusals = []
    for output in [each for each in outputs if each["type"].startswith("tensor(")][:OUTPUTS_TRIED]:
        graph = replace(graph, output_name=output["name"])
        values = graph.run(guard, read, pictures[0])
        try:
            channels = len(channels_of(values))
        except InputError as refusal:
            refusals.append(refusal)
            continue
        if output["operator"] in GIVE_LOGITS | GIVE_PROBABILITIES:
            logits = output["operator"] in GIVE_LOGITS
        else:  # Decided once, here: on some photo, logits may happen to lie between 0 and 1.
            tried = [values, *(graph.run(guard, read, picture) for picture in pictures[1:])]
            logits = "int" not in output["type"] and any(each.min() < -0.001 or each.max() > 1.001 for each in tried)
        return replace(graph, output_channels=channels, output="logits" if logits else "probabilities")
    raise refusals[0] if refusals else InputError("The model has no output that is a tensor.")

"""An ONNX file as a method. What its graph cannot say is declared, as the method's parameters."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import Field

from segmentation.arrays import Pixels, Plane, Shape, sigmoid
from segmentation.errors import InputError
from segmentation.methods.base import Method, Segmentation, Stage, checked_lesion
from segmentation.models.graph import LONGEST_SIDE, Graph, channels_of, read_graph, read_model_file
from segmentation.models.guard import guard_of
from segmentation.models.thresholds import ThresholdParams, cut
from segmentation.photo import Photo
from segmentation.preprocess.params import NOT_TUNED

VERSION = "1"
"""Change it whenever the same file and declarations would give another mask."""

SCALINGS: dict[str, tuple[Any, Any]] = {
    "0-1": (0, 255),
    "0-255": (0, 1),
    "imagenet": (np.float32([123.675, 116.28, 103.53]), np.float32([58.395, 57.12, 57.375])),
    "centred": (127.5, 127.5),
}
"""What to subtract from RGB bytes, and what to divide by."""


def _declared(default: object, description: str, **bounds: Any) -> Any:
    return Field(default, description=description, json_schema_extra=NOT_TUNED, **bounds)


class ModelParams(ThresholdParams):
    input: Literal["0-1", "0-255", "imagenet", "centred"] = _declared(
        "0-1", "The range of values that the model was trained on. imagenet is its mean and SD; centred is -1 to 1."
    )
    channels: Literal["rgb", "bgr"] = _declared("rgb", "The order of colours. OpenCV reads pictures as bgr.")
    fit: Literal["squeeze", "pad", "pad-corner"] = _declared(
        "squeeze", "Squeeze the photo to the model's shape, or pad it with black: on both sides, or right and below."
    )
    resize: Literal["pillow", "opencv"] = _declared(
        "pillow", "Whose bilinear resizing to use. torchvision's is as Pillow's, and albumentations uses OpenCV's."
    )
    output: Literal["logits", "probabilities"] = _declared("logits", "What the model gives. Read from its graph.")


class TwoChannelParams(ModelParams):
    lesion_channel: int = _declared(1, "Which of the two output channels is the lesion.", ge=0, le=1)


class AnySizeParams(ModelParams):
    width: int = _declared(256, "The width that the model was trained at.", ge=16, le=LONGEST_SIDE)
    height: int = _declared(256, "The height that the model was trained at.", ge=16, le=LONGEST_SIDE)


class AnySizeTwoChannelParams(AnySizeParams, TwoChannelParams):
    pass


@dataclass(frozen=True)
class OnnxModel:
    """A method's function. It holds no process, so it can be pickled, and used after a fork."""

    sha256: str
    graph: Graph
    read: Callable[[], bytes] = field(compare=False)

    def __call__(self, photo: Photo, params: ModelParams) -> Segmentation:
        seen, probability = photo.shared(self._infer, params.model_copy(update={"threshold": 0.5}))
        return cut(probability, params.threshold, Stage("The model's input", seen))

    def method(self, label: str) -> Method:
        graph = self.graph
        defaults: dict[str, Any] = {"output": graph.output, "input": "0-255" if graph.dtype == "uint8" else "0-1"}
        kind = TwoChannelParams if graph.output_channels == 2 else ModelParams
        if graph.any_size:
            kind = AnySizeTwoChannelParams if graph.output_channels == 2 else AnySizeParams
            defaults |= {"width": graph.width, "height": graph.height}
        version = f"{VERSION}-{self.sha256[:12]}"
        return Method(label, f"An ONNX model. {graph}", self, kind(**defaults), version, side=None, load=self._start)

    def _start(self) -> None:
        guard_of(self.sha256).start(self.read)

    def _infer(self, photo: Photo, params: ModelParams) -> tuple[Pixels, Plane]:
        graph = self.graph
        if graph.dtype == "uint8" and params.input != "0-255":
            raise InputError("The model takes bytes, so its input is 0-255.")
        shape = (params.height, params.width) if isinstance(params, AnySizeParams) else (graph.height, graph.width)
        seen, window = _fitted(photo.pixels, shape, params)
        values = graph.run(guard_of(self.sha256), self.read, _scaled(seen, graph.colours, params))
        probability = _probability(channels_of(values), params)
        if params.fit != "squeeze":
            probability = cast(Plane, cv2.resize(probability, shape[::-1]))[window]
        return seen[..., ::-1] if params.channels == "bgr" else seen, probability


def load_model(path: str | os.PathLike[str], **declared: object) -> Method:
    """Make a method of an ONNX file, for `segment`, `predict` and `evaluate`.

    The size, the layout and the kind of output are read from the graph. The model runs in a guarded process.

    Parameters
    ----------
    path : str or path
        One file, with its weights inside it and standard operators only.
    **declared
        What a graph cannot say. The first choice is the default.

        - ``input``: "0-1", "0-255", "imagenet", or "centred" for -1 to 1.
        - ``channels``: "rgb" or "bgr".
        - ``fit``: "squeeze", "pad" or "pad-corner".
        - ``resize``: "pillow" or "opencv".
        - ``width``, ``height``: where the graph leaves them open.
        - ``lesion_channel``: 1 or 0, where there are two.
        - ``threshold``: 0.5, or another probability.

    Returns
    -------
    Method
        With `declared` as its default parameters.

    Raises
    ------
    InputError
        If the file is not such a model, or is over a limit of size, memory or time.

    Examples
    --------
    >>> model = segmentation.load_model("unet.onnx", input="imagenet")
    >>> print(model.description)
    An ONNX model. It takes a colour picture of 64 × 48 pixels, channels first, and gives one channel of logits.
    >>> segmentation.segment("photo.jpg", model).shape
    (384, 512)
    """
    file = Path(path).expanduser().resolve()
    if not file.is_file():
        raise InputError(f"There is no file {path}.")
    stat = file.stat()
    method = _open(file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns).method(file.stem)
    return replace(method, defaults=method.params(declared))


@lru_cache(maxsize=32)
def _open(file: Path, size: int, *times: int) -> OnnxModel:
    """The times are part of the cache's key, so that a model exported again under its name is read again."""
    with file.open("rb") as opened:
        content = read_model_file(opened, file.name, size)
    sha256 = hashlib.sha256(content).hexdigest()
    return OnnxModel(sha256, read_graph(content), partial(_read_again, file, sha256))


def _read_again(file: Path, sha256: str) -> bytes:
    content = file.read_bytes()
    if hashlib.sha256(content).hexdigest() != sha256:
        raise InputError(f"{file.name} has changed since it was loaded. Load it again.")
    return content


def _fitted(pixels: Pixels, shape: Shape, params: ModelParams) -> tuple[Pixels, tuple[slice, slice]]:
    """Return the photo in the model's shape, and the part of that which is not padding."""
    rows, columns = shape
    if params.fit != "squeeze":
        scale = min(rows / pixels.shape[0], columns / pixels.shape[1])
        rows, columns = (max(1, round(side * scale)) for side in pixels.shape[:2])
    top, left = ((shape[0] - rows) // 2, (shape[1] - columns) // 2) if params.fit == "pad" else (0, 0)
    fitted, window = np.zeros((*shape, 3), np.uint8), (slice(top, top + rows), slice(left, left + columns))
    if params.resize == "opencv":
        fitted[window] = cv2.resize(pixels, (columns, rows))
    else:
        fitted[window] = np.asarray(Image.fromarray(pixels).resize((columns, rows), Image.Resampling.BILINEAR))
    return fitted, window


def _scaled(pixels: Pixels, colours: int, params: ModelParams) -> NDArray[np.float32]:
    offset, divisor = SCALINGS[params.input]
    if colours == 1:
        pixels = cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))[..., None]
        offset, divisor = np.mean(offset), np.mean(divisor)
    # Code that trains on bgr seldom reverses ImageNet's constants, so they are applied by position.
    ordered = pixels[..., ::-1] if params.channels == "bgr" else pixels
    return np.asarray((ordered.astype(np.float32) - offset) / divisor, np.float32)


def _probability(channels: NDArray[np.float32], params: ModelParams) -> Plane:
    if np.isnan(channels).any():
        raise InputError(f"The model gave values that are not numbers (NaN). Is its input really {params.input}?")
    lesion, *background = channels[::-1] if getattr(params, "lesion_channel", 0) else channels
    if params.output == "logits":
        return sigmoid(lesion - sum(background))
    lesion, *background = (checked_lesion(each).astype(np.float32) for each in (lesion, *background))
    # Two sigmoids need not add up to one. Their ratio is above one half where `argmax` gives the lesion.
    return cast(Plane, lesion / np.maximum(lesion + background[0], 1e-12) if background else lesion)

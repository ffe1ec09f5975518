"""Run the network on a picture: once on the whole, and again with the lesion framed afresh."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, cast

import cv2
import numpy as np

from segmentation.arrays import Pixels, Plane, resize_pixels, sigmoid

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

WEIGHTS = Path(__file__).parents[1] / "weights" / "network.onnx"
NOVELTY_WEIGHTS = WEIGHTS.with_name("novelty.onnx")

SIDE = 128
"""The network takes a square of this side; a picture of any shape is squeezed into it."""

# The second pass spans this many times the extent of all that may be lesion, within these shares of the picture.
FRAMING, NARROWEST, WIDEST = 2.2, 0.35, 1.25
MAY_BE_LESION = -1.5


@dataclass(frozen=True)
class Inference:
    """One answer of the network. The maps have the picture's size."""

    logit: Plane
    """Each pixel's log-odds of being lesion."""
    looseness: Plane
    """How much those rise from a reference of middling style to the loosest."""
    plain_skin: float
    not_skin: float
    """The probabilities that the picture shows skin without a lesion, and something other than skin."""
    rating: float
    """The Jaccard that the network reached on training pictures like this one."""


def infer(picture: Pixels) -> Inference:
    """Run the network once."""
    lesion, styled, subject, jaccard = _run(WEIGHTS, picture)
    logit, looseness = (cast(Plane, cv2.resize(plane, picture.shape[1::-1])) for plane in (lesion[0, 0], styled[0, 1]))
    odds = np.exp(subject[0] - subject.max())
    _, plain_skin, not_skin = (odds / odds.sum()).tolist()
    return Inference(logit, looseness, plain_skin, not_skin, float(sigmoid(jaccard[0, 0])))


def infer_reframed(picture: Pixels, first: Inference) -> Inference:
    """Test-time augmentation: zoom in on a small lesion or out from a large one, mirrored. Elsewhere `first` stands.

    The network then errs in other places, which averaging cancels.
    """
    rows, columns = picture.shape[:2]
    left, top, width, height = cv2.boundingRect((first.logit > MAY_BE_LESION).view(np.uint8))
    span = min(max(FRAMING * max(width / columns, height / rows), NARROWEST), WIDEST) if width else WIDEST
    (down, above), (across, beside) = _frame(top + height / 2, span, rows), _frame(left + width / 2, span, columns)
    framed = cv2.copyMakeBorder(picture[down, across], above, above, beside, beside, cv2.BORDER_REFLECT)
    second = infer(cast(Pixels, cv2.transpose(framed)))
    logit, looseness = first.logit.copy(), first.looseness.copy()
    unpadded = np.s_[above : framed.shape[0] - above, beside : framed.shape[1] - beside]
    logit[down, across], looseness[down, across] = second.logit.T[unpadded], second.looseness.T[unpadded]
    return replace(second, logit=logit, looseness=looseness)


def novelty(picture: Pixels) -> float:
    """Measure how unlike any photo of skin the picture is. Those lie near 1."""
    [[distance]] = _run(NOVELTY_WEIGHTS, picture)
    return float(distance)


def load_networks() -> None:
    """Read the weights now, rather than with the first photo."""
    for weights in (WEIGHTS, NOVELTY_WEIGHTS):
        _session(weights)


def _frame(middle: float, span: float, length: int) -> tuple[slice, int]:
    """Return the part of one axis that a pass covers, and the padding that it needs at each end."""
    size = max(1, round(span * length))
    if size >= length:
        return slice(0, length), (size - length) // 2
    start = min(max(round(middle - size / 2), 0), length - size)
    return slice(start, start + size), 0


def _run(weights: Path, picture: Pixels) -> list[Plane]:
    square = resize_pixels(picture, (SIDE, SIDE)).transpose(2, 0, 1)[None].astype(np.float32)
    return cast(list[Plane], _session(weights).run(None, {"rgb": square}))


@cache
def _session(weights: Path) -> InferenceSession:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # With one thread onnxruntime starts no pool, so a session opened before a fork still works in the child.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])

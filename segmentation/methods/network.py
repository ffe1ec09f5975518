"""The built-in network: one look at the whole photo, then a closer one at the lesion. See docs/model-card.md."""

import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, cast

import cv2
import numpy as np
from pydantic import Field

from segmentation.arrays import Mask, Pixels, Plane, resize_pixels
from segmentation.methods.base import Method, Params, Segmentation, Stage
from segmentation.photo import Photo
from segmentation.preprocess.cleanup import fill_holes, heaviest_region

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

WEIGHTS = Path(__file__).with_name("weights") / "network.onnx"
TRAINING_CASES = WEIGHTS.with_name("network-cases.txt")

SIDE = 128
"""The network takes a square of this side; a photo of any shape is squeezed into it."""

WORKING_SHAPE = (192, 256)
"""The training pictures' size. Close-ups are cut from it so that they hold no detail that training never showed."""

CLOSE_UP_CONTEXT = 2.0
MAX_ZOOM = 3.0
CONFIDENCE_INTERCEPT, CONFIDENCE_SLOPE = 0.0, 1.0

Window = tuple[slice, slice]


class NetworkParams(Params):
    close_up: bool = Field(True, description="Look a second time, closer. Off is twice as fast and less accurate.")


def network(photo: Photo, params: NetworkParams) -> Segmentation:
    """Outline the most likely lesion, or return an empty mask if there is none."""
    picture = resize_pixels(photo.pixels, WORKING_SHAPE)
    chance = lesion_chance(picture)
    stages = [Stage("Probability in the whole photo", chance)]
    region = main_region(chance)
    if params.close_up and region.any():
        window = close_up_window(region)
        # Upside down, the network makes other mistakes, and averaging cancels some of them.
        closer = chance.copy()
        closer[window] = lesion_chance(picture[window][::-1, ::-1])[::-1, ::-1]
        chance = (chance + closer) / 2
        stages += [Stage("Close-up", picture[window]), Stage("Probability with the close-up", chance)]
        region = main_region(chance)
    if not region.any():
        return Segmentation(region, tuple(stages))
    return Segmentation(soft_edged(region, chance), tuple(stages), expected_jaccard(chance))


def lesion_chance(picture: Pixels) -> Plane:
    """Run the network once and return each pixel's probability of being lesion."""
    square = resize_pixels(picture, (SIDE, SIDE))
    [logits] = _session().run(None, {"rgb": square.transpose(2, 0, 1)[None].astype(np.float32)})
    return cast(Plane, 0.5 + 0.5 * np.tanh(cv2.resize(logits[0, 0], picture.shape[1::-1]) / 2))


def main_region(chance: Plane) -> Mask:
    """Return the one region that holds the most probability, without holes."""
    return fill_holes(heaviest_region(chance > 0.5, chance))


def close_up_window(region: Mask) -> Window:
    """Frame `region` with skin round it, in the picture's own proportions and inside its edges."""
    left, top, width, height = cv2.boundingRect(region.view(np.uint8))
    rows, columns = region.shape
    share = min(1, max(1 / MAX_ZOOM, CLOSE_UP_CONTEXT * max(height / rows, width / columns)))

    def span(middle: float, length: int) -> slice:
        size = round(share * length)
        start = min(max(0, round(middle - size / 2)), length - size)
        return slice(start, start + size)

    return span(top + height / 2, rows), span(left + width / 2, columns)


def soft_edged(region: Mask, chance: Plane) -> Plane:
    """Return probabilities that exceed one half on `region` alone, so that its edge scales up without steps."""
    return np.where(region == (chance > 0.5), chance, region)


def expected_jaccard(chance: Plane) -> float:
    """Predict the outline's Jaccard from how little it moves between a strict and a lenient cut."""
    steadiness = np.count_nonzero(chance > 0.9) / np.count_nonzero(chance > 0.1)
    return float(CONFIDENCE_INTERCEPT + CONFIDENCE_SLOPE * steadiness)


@cache
def _session() -> "InferenceSession":
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # With one thread onnxruntime starts no pool, so a session opened before a fork still works in the child.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(WEIGHTS, options, providers=["CPUExecutionProvider"])


NETWORK = Method(
    "Network",
    "A small neural network trained on ISIC 2017. The most accurate method, and it rates its own outlines.",
    network,
    NetworkParams(),
    version=f"1-{hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()[:12]}",
    fitted_on=frozenset(TRAINING_CASES.read_text().split()),
)

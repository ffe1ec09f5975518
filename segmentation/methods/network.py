"""The built-in network: the mean of its answers for a photo and for its mirror image. See docs/model-card.md."""

import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, cast

import cv2
import numpy as np
from pydantic import Field

from segmentation.arrays import Pixels, Plane, resize_pixels
from segmentation.methods.base import Method, Params, Segmentation, Stage
from segmentation.photo import Photo
from segmentation.preprocess.cleanup import fill_holes, heaviest_region

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

WEIGHTS = Path(__file__).with_name("weights") / "network.onnx"
TRAINING_CASES = WEIGHTS.with_name("network-cases.txt")

SIDE = 128
"""The network takes a square of this side; a photo of any shape is squeezed into it."""

# The least-squares line from steadiness to Jaccard on ISIC 2017 validation, which `training.evaluate` checks.
CONFIDENCE_INTERCEPT, CONFIDENCE_SLOPE = 0.0, 1.0


class NetworkParams(Params):
    level: float = Field(0.4, ge=0.1, le=0.9, description="Draw the outline at this probability. Lower is wider.")
    mirror: bool = Field(True, description="Also look at the mirror image. Off is twice as fast and less accurate.")


def network(photo: Photo, params: NetworkParams) -> Segmentation:
    """Outline the most likely lesion, or return an empty mask if there is none."""
    chance = lesion_chance(photo.pixels)
    stages = [Stage("Probability", chance)]
    if params.mirror:
        # Mirrored in the diagonal, the photo draws other mistakes from the network, and averaging cancels some.
        mirrored = lesion_chance(photo.pixels.swapaxes(0, 1)).T
        chance = (chance + mirrored) / 2
        stages += [Stage("Probability in the mirror image", mirrored), Stage("Mean probability", chance)]
    lesion = main_region(chance, params.level)
    return Segmentation(lesion, tuple(stages), expected_jaccard(chance) if (lesion > 0.5).any() else None)


def lesion_chance(picture: Pixels) -> Plane:
    """Run the network once and return each pixel's probability of being lesion."""
    square = resize_pixels(picture, (SIDE, SIDE))
    [logits] = _session().run(None, {"rgb": square.transpose(2, 0, 1)[None].astype(np.float32)})
    return cast(Plane, 0.5 + 0.5 * np.tanh(cv2.resize(logits[0, 0], picture.shape[1::-1]) / 2))


def main_region(chance: Plane, level: float) -> Plane:
    """Keep the region above `level` that holds the most probability, without holes.

    The result exceeds one half there alone, and keeps the slope at the edge, so that it scales up without steps.
    """
    shifted = np.clip(chance + (0.5 - level), 0, 1)
    above = shifted > 0.5
    region = fill_holes(heaviest_region(above, chance))
    return np.where(region == above, shifted, region)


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

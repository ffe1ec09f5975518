"""The built-in network: the mean of two looks at a photo. See docs/model-card.md."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

import cv2
import numpy as np
from pydantic import Field

from segmentation.arrays import Pixels, Plane, Shape, resize_pixels
from segmentation.methods.base import Method, Params, Segmentation, Stage
from segmentation.photo import Photo
from segmentation.preprocess.cleanup import fill_holes, heaviest_region
from segmentation.preprocess.planes import distance_to

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

WEIGHTS = Path(__file__).with_name("weights") / "network.onnx"
TRAINING_CASES = WEIGHTS.with_name("network-cases.txt")

SIDE = 128
"""The network takes a square of this side; a photo of any shape is squeezed into it."""

# The least-squares line from steadiness to Jaccard on ISIC 2017 validation, which `training.evaluate` checks.
CONFIDENCE_INTERCEPT, CONFIDENCE_SLOPE = 0.271, 0.787

# Another region counts as a lesion from this probability at its peak, and this share of the first one's area.
OTHER_LESION_PEAK, OTHER_LESION_AREA = 0.8, 0.05
MOST_LESIONS = 6


class NetworkParams(Params):
    level: float = Field(0.4, ge=0.1, le=0.9, description="Draw the outline at this probability. Lower is wider.")
    second_look: bool = Field(
        True, description="Average two views of the photo. Off is twice as fast and less accurate."
    )
    margin: float = Field(
        0, ge=-0.4, le=0.4, description="Move the outline outward by this share of the lesion's radius, or inward."
    )


@dataclass(frozen=True)
class LesionMap:
    """What the network sees in a photo, before any choice of where to draw the outline."""

    logit: Plane
    """Each pixel's log-odds of being lesion."""

    @property
    def probability(self) -> Plane:
        return cast(Plane, 0.5 + 0.5 * np.tanh(self.logit / 2))

    def resized(self, shape: Shape) -> Self:
        """Return the map at another size. A small one is quick to outline many times over."""
        return replace(self, logit=cast(Plane, cv2.resize(self.logit, shape[::-1], interpolation=cv2.INTER_AREA)))


def network(photo: Photo, params: NetworkParams) -> Segmentation:
    """Outline the most likely lesion, or return an empty mask if there is none."""
    seen = photo.shared(lesion_map, params.second_look)
    lesion, probability = outline(seen, params), seen.probability
    stages = (Stage("Probability", probability),)
    if not (lesion > 0.5).any():
        return Segmentation(lesion, stages)
    main, *others = regions(probability, params.level)
    areas = [np.count_nonzero(region > 0.5) for region in (main, *others)]
    confidence = expected_jaccard(probability) * areas[0] / sum(areas)
    further = tuple(Segmentation(with_margin(other, params.margin), (), confidence) for other in others)
    return Segmentation(lesion, stages, confidence, further)


def regions(probability: Plane, level: float) -> Iterator[Plane]:
    """Yield the likeliest lesion, and then any others that are too clear and too large to pass over."""
    region = main_region(probability, level)
    least_area = OTHER_LESION_AREA * np.count_nonzero(region > 0.5)
    yield region
    for _ in range(MOST_LESIONS - 1):
        probability = np.where(region > 0.5, np.float32(0), probability)
        if probability.max() < OTHER_LESION_PEAK:
            return
        region = main_region(probability, level)
        if np.count_nonzero(region > 0.5) < least_area or probability[region > 0.5].max(initial=0) < OTHER_LESION_PEAK:
            return
        yield region


def lesion_map(photo: Photo, second_look: bool = True) -> LesionMap:
    """Run the network. This is the costly step; the map has the size of `photo.pixels`."""
    chance = lesion_chance(photo.pixels)
    if second_look:
        chance = (chance + chance_from_afar(photo.pixels)) / np.float32(2)
    return LesionMap(2 * np.arctanh(np.clip(2 * chance - 1, -0.999999, 0.999999)))


def outline(seen: LesionMap, params: NetworkParams) -> Plane:
    """Draw the outline. The result passes one half on it with a slope, so `resize_mask` enlarges it without steps."""
    return with_margin(main_region(seen.probability, params.level), params.margin)


def with_margin(lesion: Plane, margin: float) -> Plane:
    """Move the outline by `margin` times the radius of a disc of the lesion's area, but never until it vanishes."""
    inside = lesion > 0.5
    if not margin or not inside.any() or inside.all():
        return lesion
    depth = distance_to(~inside) - distance_to(inside) + (np.float32(0.5) - inside)
    shift = max(margin * math.sqrt(np.count_nonzero(inside) / math.pi), -float(depth.max()) / 2)
    moved = np.clip((depth + np.float32(shift)) / 4 + 0.5, 0, 1)
    return main_region(moved, 0.5)


def lesion_chance(picture: Pixels) -> Plane:
    """Run the network once and return each pixel's probability of being lesion."""
    square = resize_pixels(picture, (SIDE, SIDE))
    [logits] = _session().run(None, {"rgb": square.transpose(2, 0, 1)[None].astype(np.float32)})
    return cast(Plane, 0.5 + 0.5 * np.tanh(cv2.resize(logits[0, 0], picture.shape[1::-1]) / 2))


def chance_from_afar(picture: Pixels) -> Plane:
    """Look at the picture mirrored and from further off. The network then errs elsewhere, which averaging cancels."""
    rows, columns = picture.shape[:2]
    top, left = rows // 8, columns // 8
    padded = cv2.copyMakeBorder(picture, top, top, left, left, cv2.BORDER_REFLECT)
    return lesion_chance(cast(Pixels, cv2.transpose(padded))).T[top : top + rows, left : left + columns]


def main_region(chance: Plane, level: float) -> Plane:
    """Keep the region above `level` that holds the most probability, without holes.

    The result exceeds one half there alone, and keeps the slope at the edge, so that it scales up without steps.
    """
    shifted = np.clip(chance + np.float32(0.5 - level), 0, 1)
    above = shifted > 0.5
    region = fill_holes(heaviest_region(above, chance))
    return np.where(region == above, shifted, region)


def expected_jaccard(chance: Plane) -> float:
    """Predict the outline's Jaccard from how little it moves between a strict and a lenient cut."""
    steadiness = np.count_nonzero(chance > 0.9) / np.count_nonzero(chance > 0.1)
    return min(1.0, float(CONFIDENCE_INTERCEPT + CONFIDENCE_SLOPE * steadiness))


@cache
def _session() -> InferenceSession:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # With one thread onnxruntime starts no pool, so a session opened before a fork still works in the child.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(WEIGHTS, options, providers=["CPUExecutionProvider"])


NETWORK = Method(
    "Network",
    "A small neural network trained on ISIC 2017. It is the most accurate method there, and rates its own outlines.",
    network,
    NetworkParams(),
    version=f"1-{hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()[:12]}",
    fitted_on=frozenset(TRAINING_CASES.read_text().split()),
)

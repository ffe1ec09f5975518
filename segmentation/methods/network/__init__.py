"""The built-in network: a map of what it sees in a photo, and outlines drawn on that map. See docs/model-card.md."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self, cast

import cv2
import numpy as np
from pydantic import Field

from segmentation.arrays import Plane, Shape, centred_on, sigmoid
from segmentation.methods.base import Method, Params, Segmentation, Stage
from segmentation.methods.defaults import TUNED_ON
from segmentation.methods.network.confidence import Evidence, expected_jaccard, gather_evidence
from segmentation.methods.network.edges import pigment_detail
from segmentation.methods.network.inference import (
    NOVELTY_WEIGHTS,
    WEIGHTS,
    Inference,
    infer,
    infer_reframed,
    load_networks,
    novelty,
)
from segmentation.photo import Photo
from segmentation.preprocess.cleanup import fill_holes, heaviest_region
from segmentation.preprocess.params import NOT_TUNED
from segmentation.preprocess.planes import depth_in, radius_of

NOT_SKIN, NO_LESION = "This is not a photo of skin", "No lesion found"
# A picture is not skin above the first novelty, or above the second if the main network thinks so too.
MOST_NOVELTY, SUSPECT_NOVELTY = 2.0, 1.4
MOST_PLAIN_SKIN = 0.7
# Another region counts as a lesion from this probability at its peak, and this share of the first one's area.
OTHER_LESION_PEAK, OTHER_LESION_AREA = 0.8, 0.05
MOST_LESIONS = 6


class NetworkParams(Params):
    threshold: float = Field(0.4, ge=0.1, le=0.9, description="Draw the outline at this probability. Lower is wider.")
    style: float = Field(
        0, ge=-1, le=1, description="From -1, tight on the pigment as a flood fill is, to 1, loose as a quick hand is."
    )
    margin: float = Field(
        0, ge=-0.4, le=0.4, description="Move the outline outward by this share of the lesion's radius, or inward."
    )
    detail: float = Field(1, ge=0, le=2, description="How closely the border follows the pigment. 0 is smooth.")
    test_time_augmentation: bool = Field(
        True, description="Average in a second, reframed view. Off is faster and less accurate."
    )
    refuse: bool = Field(
        True,
        description="Outline nothing in a picture that seems to show plain skin, or no skin.",
        json_schema_extra=NOT_TUNED,
    )


@dataclass(frozen=True)
class LesionMap:
    """What the network sees in a photo, before any choice of where to draw the outline."""

    logit: Plane
    """Each pixel's log-odds of being lesion."""
    looseness: Plane
    detail: Plane
    """What one unit of `style`, and of `detail`, adds to the logit."""
    evidence: Evidence
    refusal: str
    """Why there is nothing to outline, or blank."""

    @property
    def probability(self) -> Plane:
        return sigmoid(self.logit)

    def resized(self, shape: Shape) -> Self:
        """Return the map at another size. A small one is quick to outline many times over."""
        logit, looseness, detail = (
            cast(Plane, cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_AREA))
            for plane in (self.logit, self.looseness, self.detail)
        )
        return replace(self, logit=logit, looseness=looseness, detail=detail)


def network(photo: Photo, params: NetworkParams) -> Segmentation:
    """Outline the likeliest lesion and report any others, or return an empty mask and the reason."""
    seen = photo.shared(lesion_map, params.test_time_augmentation)
    unstyled, probability = seen.probability, _styled_probability(seen, params)
    stages = (Stage("Probability", unstyled), Stage("With style and detail", probability))
    lesions = list(regions(probability, params.threshold))
    areas = [int(np.count_nonzero(lesion > 0.5)) for lesion in lesions]
    if not areas[0]:
        return Segmentation(
            lesions[0], stages, reason=(params.refuse and seen.refusal) or NO_LESION, probability=unstyled
        )
    # The evidence speaks for all the lesions together, and a reference holds one of them.
    confidence = expected_jaccard(seen.evidence) * max(areas) / sum(areas)
    main, *others = (with_margin(lesion, params.margin) for lesion in lesions)
    return Segmentation(
        main, stages, confidence, tuple(Segmentation(other, (), confidence) for other in others), probability=unstyled
    )


def lesion_map(photo: Photo, test_time_augmentation: bool = True) -> LesionMap:
    """Run the network. This is the costly step; the map has the size of `photo.pixels`."""
    first = infer(photo.pixels)
    second = infer_reframed(photo.pixels, first) if test_time_augmentation else first
    logit, looseness = (first.logit + second.logit) / 2, (first.looseness + second.looseness) / 2
    detail = pigment_detail(photo.pixels, logit)
    return LesionMap(logit, looseness, detail, gather_evidence(logit, first, second), _refusal(photo, first))


def _refusal(photo: Photo, whole: Inference) -> str:
    if novelty(photo.pixels) > (SUSPECT_NOVELTY if whole.not_skin > 0.5 else MOST_NOVELTY):
        return NOT_SKIN
    return NO_LESION if whole.plain_skin > MOST_PLAIN_SKIN else ""


def outline(seen: LesionMap, params: NetworkParams) -> Plane:
    """Draw the outline. The result passes one half on it with a slope, so `resize_mask` enlarges it without steps."""
    return with_margin(main_region(_styled_probability(seen, params), params.threshold), params.margin)


def _styled_probability(seen: LesionMap, params: NetworkParams) -> Plane:
    if params.refuse and seen.refusal:
        return np.zeros_like(seen.logit)
    return sigmoid(seen.logit + params.style * seen.looseness + params.detail * seen.detail)


def main_region(probability: Plane, threshold: float) -> Plane:
    """Keep the region above `threshold` that holds the most probability, without holes.

    The result exceeds one half there alone, and keeps the slope at the edge, so that it scales up without steps.
    """
    shifted = centred_on(probability, threshold)
    above = shifted > 0.5
    region = fill_holes(heaviest_region(above, probability))
    return np.where(region == above, shifted, region)


def regions(probability: Plane, threshold: float) -> Iterator[Plane]:
    """Yield the likeliest lesion, and then any others that are too clear and too large to pass over."""
    region = main_region(probability, threshold)
    yield region
    rest = (probability > threshold) & (region <= 0.5)
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(fill_holes(rest).view(np.uint8), connectivity=4)
    areas = boxes[:, cv2.CC_STAT_AREA]
    clear = np.unique(labels[rest & (probability >= OTHER_LESION_PEAK)]).astype(np.intp)
    large = clear[areas[clear] >= OTHER_LESION_AREA * np.count_nonzero(region > 0.5)]
    for label in sorted(large, key=lambda label: -areas[label])[: MOST_LESIONS - 1]:
        yield main_region(
            np.where(rest & (labels == label) | (probability <= threshold), probability, np.float32(0)), threshold
        )


def with_margin(lesion: Plane, margin: float) -> Plane:
    """Move the outline by `margin` times the radius of a disc of the lesion's area, but never until it vanishes."""
    inside = lesion > 0.5
    if not margin or not inside.any() or inside.all():
        return lesion
    depth = depth_in(lesion - np.float32(0.5))
    shift = max(margin * radius_of(inside), -float(depth.max()) / 2)
    moved = np.clip((depth + np.float32(shift)) / 4 + 0.5, 0, 1)
    return main_region(moved, 0.5)


NETWORK = Method(
    "Network",
    "A small neural network trained on ISIC 2017. It is the most accurate method there, and rates its own outlines.",
    network,
    NetworkParams(),
    load=load_networks,
    version=f"2-{hashlib.sha256(WEIGHTS.read_bytes() + NOVELTY_WEIGHTS.read_bytes()).hexdigest()[:12]}",
    fitted_on=TUNED_ON,
)

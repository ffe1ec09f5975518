"""The shared steps in order."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from pydantic import Field

from segmentation.arrays import Mask, Plane
from segmentation.methods.base import Params, Segmentation, Stage
from segmentation.photo import Photo
from segmentation.preprocess.cleanup import fill_holes, heaviest_region
from segmentation.preprocess.frame import field_of_view
from segmentation.preprocess.planes import blur, distance_to, rescale, squared_radius, working_pixels


class PipelineParams(Params):
    channel: Literal["blue", "grey", "red"] = Field("blue", description="The channel to work on.")
    smoothing: float = Field(2, ge=0, le=5, description="Blur before segmenting, in working pixels.")
    centre_weight: float = Field(2, ge=0, le=6, description="How much more the centre counts than the edge.")
    margin: float = Field(4, ge=0, le=10, description="Widen the outline by this many working pixels.")


@dataclass(frozen=True)
class Prepared:
    plane: Plane
    field: Mask
    weights: Plane
    stages: tuple[Stage, ...]


def prepare(photo: Photo, params: PipelineParams) -> Prepared:
    pixels = photo.shared(working_pixels)
    field = field_of_view(pixels)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    channel = {"red": pixels[..., 0], "blue": pixels[..., 2], "grey": grey}[params.channel]
    plane = rescale(blur(channel.astype(np.float32), params.smoothing))
    weights = np.exp(-params.centre_weight * squared_radius(field.shape)) * field
    return Prepared(plane, field, weights, (Stage("Field of view", field), Stage("Channel", plane)))


def finish(found: Mask, prepared: Prepared, params: PipelineParams, *stages: Stage) -> Segmentation:
    lesion = distance_to(fill_holes(heaviest_region(found & prepared.field, prepared.weights))) <= params.margin
    return Segmentation(lesion, (*prepared.stages, *stages, Stage("Lesion", lesion)))

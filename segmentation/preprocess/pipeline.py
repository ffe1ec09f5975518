"""The shared steps in order, round a method's own step."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from segmentation.arrays import Mask, Pixels, Plane
from segmentation.methods.base import Segmentation, Stage
from segmentation.photo import Photo
from segmentation.preprocess.cleanup import draw_outline, fill_holes, heaviest_region, without_threads
from segmentation.preprocess.colour import channel_of, optical_density
from segmentation.preprocess.frame import field_of_view
from segmentation.preprocess.hair import remove_hair
from segmentation.preprocess.histogram import stretch
from segmentation.preprocess.params import PipelineParams
from segmentation.preprocess.planes import blur, distance_to, scaled, squared_radius, working_pixels
from segmentation.preprocess.shading import skin_surface

HALO = 3
"""Skin nearer than this to a lesion (% of the longer side) may still be tinted by it."""

LEAST_FOCUS = 8
"""Even round a tiny region, a further pass looks this far (% of the longer side)."""


@dataclass(frozen=True)
class Prepared:
    """What a method's own step works on."""

    plane: Plane
    """From 0, the darkest of the lesion, to 1, plain skin. It is never flat."""
    weights: Plane
    """How much each pixel should count when grey levels are split; 0 outside the field of view."""
    pixels: Pixels


type Picked = tuple[Mask, tuple[Stage, ...]]
"""The pixels that a method's own step takes for lesion, and how it got there."""


def outline[P: PipelineParams](photo: Photo, params: P, pick: Callable[[Prepared, P], Picked]) -> Segmentation:
    """Prepare the photo, let `pick` choose lesion pixels, and make one outline of them."""
    pixels, field = photo.shared(_cleaned, params.size, params.remove_hair, params.mask_frame)
    radius = squared_radius(field.shape)
    weights = np.exp(-params.centre_weight * radius) * field
    skin = outer_skin = np.minimum(radius, 1) ** 3 * field
    region = np.zeros_like(field)
    stages = [Stage("Cleaned photo" if params.remove_hair else "Photo", pixels)]
    if params.mask_frame:
        stages.append(Stage("Field of view", field))
    steps: tuple[Stage, ...] = ()
    for later in range(params.passes):
        if later:
            distance = distance_to(region)
            reach = params.focus * float(np.sqrt(region.sum() / np.pi)) + params.pixels(LEAST_FOCUS)
            weights = np.exp(-(np.minimum(distance / reach, 6) ** 2)) * field
            skin = outer_skin * (np.float32(1e-3) + (distance > params.pixels(HALO)))
        darkness = stretch(_darkness(pixels, field, skin, params), weights, params.saturate / 100)
        if not darkness.any():
            break
        plane = 1 - darkness ** np.float32(params.gamma)
        picked, own_steps = pick(Prepared(plane, weights, pixels), params)
        chosen = _choose_region(picked & field, darkness, params)
        if later and not chosen.any():
            break
        if later == 1:
            stages.append(Stage("First pass", region))
        name = f"{params.channel.capitalize()} {'against skin' if params.correct_shading else 'channel'}"
        region, steps = chosen, (Stage(name, plane), *own_steps)
        if not region.any():
            break
    lesion = draw_outline(
        region, convexity=params.convexity, rounding=params.pixels(params.rounding), margin=params.pixels(params.margin)
    )
    return Segmentation(lesion, (*stages, *steps, Stage("Lesion", lesion > 0.5)))


def _cleaned(photo: Photo, size: int, without_hair: bool, without_frame: bool) -> tuple[Pixels, Mask]:
    pixels = photo.shared(working_pixels)
    pixels = scaled(remove_hair(pixels) if without_hair else pixels, size)
    return pixels, field_of_view(pixels) if without_frame else np.ones(pixels.shape[:2], bool)


def _darkness(pixels: Pixels, field: Mask, skin: Plane, params: PipelineParams) -> Plane:
    """Return how much each pixel looks like lesion, 0 or more."""
    sigma = params.pixels(params.smoothing)
    levels = channel_of(pixels, params.channel)
    if params.correct_shading:
        density = optical_density(levels)
        darkness = density - skin_surface(density, skin, params.stiffness)
    else:
        darkness = (levels[field].max() - levels.astype(np.float32)) / 255
    darkness = blur(darkness * field, sigma)
    if params.colour_weight:
        hue = optical_density(channel_of(pixels, "green")) - optical_density(channel_of(pixels, "red"))
        darkness += params.colour_weight * abs(blur((hue - skin_surface(hue, skin, params.stiffness)) * field, sigma))
    darkness = np.maximum(darkness, 0) * field
    return darkness / (1 + params.compression * darkness)


def _choose_region(picked: Mask, darkness: Plane, params: PipelineParams) -> Mask:
    region = without_threads(picked, round(params.pixels(params.opening)))
    if params.one_region:
        central = np.exp(-params.centre_pull * squared_radius(region.shape))
        region = heaviest_region(region, central * darkness ** np.float32(params.darkness_pull))
    return fill_holes(region) if params.fill else region

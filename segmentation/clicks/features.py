"""Describe each pixel near an outline by what bears on whether the newest click moves it to the other side.

Lengths are relative to the lesion's radius or to the click's gap, and colours to the lesion's contrast. So the same
features serve at any size and in any light. The bare factors only bring each feature near the range of -1 to 1; the
head was fitted to them, so changing any number here means fitting it again.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.arrays import Mask, Plane, fit_within
from segmentation.methods.network import NETWORK, NetworkParams, lesion_map, outline
from segmentation.photo import Photo
from segmentation.preprocess.cleanup import convex_hull
from segmentation.preprocess.planes import blur, depth_in, radius_of, slopes

DEFAULTS = cast(NetworkParams, NETWORK.defaults)

GRID = 128
"""The lesion and its surroundings are described on a grid of this longer side."""


class Mark(NamedTuple):
    """A click in the pixels of the reduced photo."""

    x: int
    y: int
    sign: int
    """1 for lesion, -1 for skin."""
    gap: float
    """How far it lay on the wrong side of the outline. People click amid an error, so as much again lies beyond."""


@dataclass(frozen=True, eq=False)
class Scene:
    """All that is known of a photo before any click."""

    lab: NDArray[np.float32]
    logit: Plane
    found: Plane
    """The depth in the network's own outline."""


@dataclass(frozen=True, eq=False)
class Description:
    window: tuple[slice, slice]
    """The part of the reduced photo that the grid covers."""
    depth: Plane
    """The depth in the outline, on the grid."""
    band: Mask
    """The cells that may change side."""
    features: NDArray[np.float32]
    """A row for each cell of `band`."""


def scene_of(photo: Photo) -> Scene:
    seen = photo.shared(lesion_map, DEFAULTS.test_time_augmentation)
    lab = cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2LAB).astype(np.float32)
    return Scene(lab, seen.logit, depth_in(outline(seen, DEFAULTS) - np.float32(0.5)))


def describe(scene: Scene, depth: Plane, earlier: Plane, marks: Sequence[Mark]) -> Description:
    """Describe the outline `depth`, which was `earlier` one click ago, in the light of the last of `marks`."""
    *past, click = marks
    radius, sign = radius_of(depth > 0), click.sign
    gap = max(click.gap, 0.03 * radius, 1.0)
    reach = 3.2 * gap + 0.15 * radius
    window = _window(depth > 0, click, max(reach, 0.6 * radius))
    size = depth[window].shape
    rows, columns = fit_within(size, GRID)
    step = max(size) / GRID

    def on_grid(plane: NDArray[np.float32]) -> NDArray[np.float32]:
        how = cv2.INTER_AREA if step > 1.5 else cv2.INTER_LINEAR
        return cast(NDArray[np.float32], cv2.resize(plane[window], (columns, rows), interpolation=how))

    def smoothed(plane: NDArray[np.float32], share: float) -> NDArray[np.float32]:
        return blur(plane, max(0.6, share * radius / step))

    def at(plane: NDArray[Any], place: NDArray[Any]) -> NDArray[Any]:
        row, column = np.rint(place).astype(np.intp)
        return cast(NDArray[Any], plane[row.clip(0, rows - 1), column.clip(0, columns - 1)])

    def cell_of(mark: Mark) -> NDArray[np.float32]:
        offset = np.array([mark.y - window[0].start, mark.x - window[1].start])
        return np.array((offset + 0.5) * (rows, columns) / size - 0.5, np.float32)[:, None]

    def apart(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
        return cast(NDArray[Any], np.hypot(*(first - second)) * step)

    grid, lab, logit, found = (on_grid(each) for each in (depth, scene.lab, scene.logit, scene.found))
    band = (sign * grid > -reach) & (sign * grid < gap + 0.1 * radius)
    # The click is described as one more cell, the last, so that each feature can be compared with its value there.
    here = np.concatenate([np.array(np.nonzero(band), np.float32), cell_of(click)], axis=1)
    deep = at(grid, here)
    inward = np.array([at(each, here) for each in slopes(smoothed(grid, 0.05))])
    inward /= np.maximum(np.hypot(*inward), 1e-6)
    foot = here - inward * (deep / step)
    stride = inward * (sign * gap / step)
    moved = foot - 2 * stride  # Where the border would lie if all of it moved as far as at the click.

    fine, coarse = smoothed(lab, 0.025), smoothed(lab, 0.1)
    lesion, skin = _typical(coarse, grid > 0), _typical(coarse, grid < -0.3 * radius)
    contrast = float(np.linalg.norm(lesion - skin)) + 8
    axis = (lesion - skin) / np.float32(contrast**2)
    pigment, wide_pigment = (fine - skin) @ axis, (coarse - skin) @ axis
    hull = depth_in(convex_hull(grid > 0) - np.float32(0.5)) * step
    centre = np.array(np.nonzero(grid >= min(0.0, float(grid.max())))).mean(axis=1, keepdims=True, dtype=np.float32)
    to_frame = [here[k] * step + window[k].start for k in (0, 1)]
    to_frame += [depth.shape[k] - to_frame[k] for k in (0, 1)]

    compared = [
        at(logit, here) / 3,
        at(logit, foot) / 3,
        at(logit, moved) / 3,
        at(pigment, here) * 2,
        at(wide_pigment, here) * 2,
        at(wide_pigment, foot) * 2,
        at(wide_pigment, moved) * 2,
        np.linalg.norm(at(coarse, here) - skin, axis=1) / contrast * 2,
        (at(found, here) - deep) / gap,
        (at(on_grid(earlier), here) - deep) / gap,
        (at(hull, here) - deep) / gap,
        (at(smoothed(grid, 0.25), here) - deep) / gap,
        (apart(here, centre) - radius) / gap / 2,
        3 * np.exp(-np.min(to_frame, axis=0).clip(0) / (2 * gap)),
    ]
    rise = [at(each, here + inward * 1.5) - at(each, here - inward * 1.5) for each in (pigment, wide_pigment)]
    along = apart(foot, foot[:, -1:])
    own = [
        sign * deep / gap,
        deep / radius * 3,
        apart(here, here[:, -1:]) / gap - 1,
        np.log(apart(here, here[:, -1:]) / radius + 0.05),
        np.log(along / gap + 1),
        2 * np.exp(-((along / radius) ** 2)),
        (inward * inward[:, -1:]).sum(axis=0),
        *(each * (radius / step / 2) for each in rise),
        *((at(pigment, here + k * stride) - at(pigment, here)) * 4 for k in (-0.5, 0.5)),
        *(np.linalg.norm(at(each, here) - at(each, here[:, -1:]), axis=1) / contrast * 3 for each in (fine, coarse)),
        at(coarse, here)[:, 0] / 64 - 2,
    ]
    for side in (sign, -sign):
        distances = [(apart(here, cell_of(mark)), mark.gap + 1) for mark in past if mark.sign == side]
        broad, narrow = np.zeros_like(deep), np.zeros_like(deep)
        for far, near in distances:
            broad = np.maximum(broad, np.exp(-far / (0.5 * radius)))
            squared = (far / near) ** 2
            narrow = np.maximum(narrow, np.exp(-squared / 2))
        own += [2 * broad, 3 * narrow]
    overall = [sign, math.log(gap / radius) + 1.5, math.log(5 * radius / max(depth.shape)), 2 / len(marks)]
    overall += [math.log(contrast / 40), past[-1].sign * sign if past else 0, *(each[-1] for each in compared)]
    columns_ = [*own, *compared, *(sign * (each - each[-1]) for each in compared)]
    features = np.empty((len(columns_) + len(overall), len(deep)), np.float32)
    features[: len(columns_)], features[len(columns_) :] = columns_, np.array(overall)[:, None]
    return Description(window, grid, band, np.arcsinh(features.clip(-20, 20)[:, :-1].T))


def _window(mask: Mask, click: Mark, padding: float) -> tuple[slice, slice]:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    pad = math.ceil(padding)
    rows = slice(max(0, min(top, click.y) - pad), max(top + height, click.y) + pad)
    return rows, slice(max(0, min(left, click.x) - pad), max(left + width, click.x) + pad)


def _typical(lab: NDArray[np.float32], region: Mask) -> NDArray[np.float32]:
    """Return a region's median colour, which hair and a dark frame do not shift, or the whole picture's."""
    colours = lab[::3, ::3][region[::3, ::3]]
    return cast(NDArray[np.float32], np.median(colours if len(colours) else lab.reshape(-1, 3), axis=0))

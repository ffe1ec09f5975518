"""What one click does to an outline, in the reduced photo. An outline is held as the signed distance to it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from segmentation.arrays import Mask, Plane
from segmentation.clicks.features import DEFAULTS, Mark, describe, scene_of
from segmentation.clicks.head import Head, apply_head
from segmentation.methods.network import lesion_map
from segmentation.photo import Photo
from segmentation.preprocess.cleanup import fill_holes
from segmentation.preprocess.planes import blur, depth_in, radius_of

SURE = 6
"""The log-odds beyond which the head's answer is clipped."""

CLOSE_UPS = (0.5, 0.25)
"""Where the network sees no lesion at a first click, it looks again at these shares of the photo."""

SEED_RADIUS = 0.03
"""Where it still sees none, the outline starts as a disc of this share of the photo's longer side."""

SMALLEST_PART = 0.2
"""A part with no click in it is kept if it has this share of the largest part's area."""


@dataclass(frozen=True, eq=False)
class State:
    depth: Plane
    earlier: Plane
    """The depth before the last click."""
    marks: tuple[Mark, ...] = ()


def proposal(photo: Photo, state: State, mark: Mark, head: Head) -> Plane:
    """Return the depth in the outline that best explains `mark`, which lies on the wrong side of the present one."""
    scene, inside = photo.shared(scene_of), state.depth > 0
    if mark.sign > 0:
        part = _part_at(scene.logit, mark)
        if not inside.any():
            return depth_in(part if part[mark.y, mark.x] > 0 else _seed(photo, mark))
        if part[mark.y, mark.x] > 0 and not (inside & (part > 0)).any():  # Another lesion.
            return np.maximum(state.depth, depth_in(part))
    described = describe(scene, state.depth, state.earlier, (*state.marks, mark))
    odds = np.where(described.depth > 0, np.float32(SURE), np.float32(-SURE))
    if described.band.any():
        odds[described.band] = mark.sign * apply_head(head, described.features).clip(-SURE, SURE)
    plane = np.full(inside.shape, -SURE, np.float32)
    plane[described.window] = cv2.resize(blur(odds, 1.2), plane[described.window].shape[::-1])
    wanted = _tidied(plane > 0, (*state.marks, mark))
    return depth_in(np.where(wanted == (plane > 0), plane, -plane))


def honour(depth: Plane, marks: Sequence[Mark]) -> Plane:
    """Bend the outline round each click that is on its wrong side, the newest last."""
    for mark in marks:
        clearance = max(0.5, 0.3 * mark.gap)
        if (held := mark.sign * float(depth[mark.y, mark.x])) < min(clearance, 1):
            rivals = [np.hypot(other.x - mark.x, other.y - mark.y) for other in marks if other.sign != mark.sign]
            depth = bend(depth, mark, mark.sign * (clearance - held), min(rivals, default=np.inf))
    return depth


def bend(depth: Plane, mark: Mark, by: float, within: float = np.inf) -> Plane:
    """Move the outline outward `by` so much at a mark, and smoothly less round it."""
    reach = min(within, 2.5 * abs(by) + 0.3 * radius_of(depth > 0))
    return depth + np.float32(by) * nearness(distance_from(mark, depth), 0, max(reach, 1))


def distance_from(mark: Mark, like: Plane) -> Plane:
    rows, columns = (np.arange(side, dtype=np.float32) for side in like.shape)
    return np.sqrt((rows[:, None] - mark.y) ** 2 + (columns - mark.x) ** 2)


def nearness(distance: Plane, near: float, far: float) -> Plane:
    """Return 1 up to `near` and 0 from `far` on, with a smooth step between."""
    share = np.clip((np.float32(far) - distance) / np.float32(far - near), 0, 1)
    return share * share * (3 - 2 * share)


def _part_at(logit: Plane, mark: Mark) -> Plane:
    """Return a plane that is positive in the network's region under `mark` alone, if there is one."""
    above = logit - np.float32(np.log(DEFAULTS.threshold / (1 - DEFAULTS.threshold)))
    if above[mark.y, mark.x] <= 0:
        return above
    _, labels = cv2.connectedComponents((above > 0).view(np.uint8), connectivity=4)
    return np.where(fill_holes(labels == labels[mark.y, mark.x]), np.abs(above), -np.abs(above))


def _seed(photo: Photo, mark: Mark) -> Plane:
    longest = max(photo.pixels.shape[:2])
    disc = np.float32(max(1, SEED_RADIUS * longest)) - distance_from(mark, photo.shared(scene_of).logit)
    for share in CLOSE_UPS:
        half = max(1, round(share * longest / 2))
        top, left = max(0, mark.y - half), max(0, mark.x - half)
        window = slice(top, mark.y + half), slice(left, mark.x + half)
        within = mark._replace(x=mark.x - left, y=mark.y - top)
        part = _part_at(lesion_map(Photo.from_pixels(photo.pixels[window]), test_time_augmentation=False).logit, within)
        if part[within.y, within.x] > 0:
            plane = np.full_like(disc, -SURE)
            plane[window] = part
            return plane
    return disc


def _tidied(mask: Mask, marks: Sequence[Mark]) -> Mask:
    """Drop the specks and fill the holes that no click asks for."""
    count, labels, facts, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    if count > 2:
        keep = facts[:, cv2.CC_STAT_AREA] >= SMALLEST_PART * facts[1:, cv2.CC_STAT_AREA].max()
        keep[[labels[mark.y, mark.x] for mark in marks if mark.sign > 0]] = True
        mask = mask & keep[labels.astype(np.intp)]
    filled = fill_holes(mask)
    if asked := [mark for mark in marks if mark.sign < 0 and filled[mark.y, mark.x] > mask[mark.y, mark.x]]:
        _, holes = cv2.connectedComponents((filled & ~mask).view(np.uint8))
        return filled & ~np.isin(holes, [holes[mark.y, mark.x] for mark in asked])
    return filled

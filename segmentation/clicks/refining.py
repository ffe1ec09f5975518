"""Correct an outline by clicks, at the photo's full size."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np

from segmentation.arrays import Mask, Plane, Shape
from segmentation.clicks.features import DEFAULTS, Mark, scene_of
from segmentation.clicks.head import Head, shipped_head
from segmentation.clicks.moving import State, bend, distance_from, honour, nearness, proposal
from segmentation.errors import InputError
from segmentation.io.masks import read_mask
from segmentation.io.pictures import PhotoSource, read_photo
from segmentation.methods.network import NETWORK
from segmentation.photo import Photo
from segmentation.preprocess.planes import blur, depth_in, distance_to, radius_of
from segmentation.run_lengths import Runs
from segmentation.segmenting import apply_method

MOST_CLICKS = 100


class Click(NamedTuple):
    x: int
    y: int
    is_lesion: bool | None
    """None says that the border passes here."""


def refine(
    photo: PhotoSource,
    clicks: Iterable[Sequence[Any]],
    mask: PhotoSource | None = None,
    *,
    drawn: PhotoSource | Literal[False] | None = None,
) -> Mask:
    """Correct an outline by clicks.

    Parameters
    ----------
    photo : path, file, Pillow image or array
    clicks : iterable of (x, y, is_lesion)
        In the upright photo's pixels. With None for `is_lesion`, a click is a point of the border.
    mask : path, file, Pillow image or array, optional
        The outline before the first click. By default, the network's.
    drawn : mask or False, optional
        The pixels of `mask` that are a person's work, and move only near a click. By default, those where it differs
        from the network's outline. False lets all of it move.

    Returns
    -------
    ndarray of bool
        The outline that agrees with every click, at the upright photo's size.

    Examples
    --------
    >>> mask = segmentation.refine("photo.jpg", [(256, 192, True), (20, 20, False)])
    >>> bool(mask[192, 256]), bool(mask[20, 20])
    (True, False)
    """
    picture = read_photo(photo)
    start = None if mask is None else read_start(mask, picture.full_shape)
    by_hand = drawn if drawn is None or drawn is False else read_start(drawn, picture.full_shape)
    return Refiner(picture, start, by_hand).after(read_clicks(clicks, picture.full_shape)).to_mask()


def read_clicks(clicks: Iterable[Sequence[Any]], shape: Shape) -> tuple[Click, ...]:
    """Check clicks, and move each to the pixel that it lies in."""
    try:
        read = [(math.floor(x), math.floor(y), kind) for x, y, kind in clicks]
        if any(kind not in (True, False, None) for _, _, kind in read):
            raise ValueError
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError("Clicks are a list of (x, y, is_lesion): two numbers, and true or false.") from error
    if len(read) > MOST_CLICKS:
        raise InputError(f"Give at most {MOST_CLICKS} clicks, and go on from the mask that they make.")
    for x, y, _ in read:
        if not (0 <= x < shape[1] and 0 <= y < shape[0]):
            raise InputError(f"The click at x={x}, y={y} lies outside the {shape[1]} × {shape[0]} pixels of the photo.")
    return tuple(Click(x, y, None if kind is None else bool(kind)) for x, y, kind in read)


class _Progress(NamedTuple):
    clicks: tuple[Click, ...]
    state: State
    moved: Mask
    """Where the starting mask no longer stands."""


class Refiner:
    """One photo and starting mask, as in `refine`. One more click costs one step, however many came before.

    The mask may be of another size than the photo; clicks and answers are then in the mask's pixels.
    """

    def __init__(
        self,
        photo: Photo,
        mask: Mask | None = None,
        drawn: Mask | Literal[False] | None = None,
        head: Head | None = None,
    ) -> None:
        self._photo, self._head = photo, shipped_head() if head is None else head
        found = photo.shared(scene_of).found
        mask = apply_method(photo, NETWORK, DEFAULTS).mask if mask is None else mask
        depth = depth_in(_coverage(mask, found) - np.float32(0.5))
        if drawn is None:
            by_hand = _departures(depth, found)
        else:
            by_hand = np.zeros(found.shape, bool) if drawn is False else _coverage(drawn, found) > 0
        self._start = Runs.from_mask(mask)
        self.shape = self._start.shape
        radius = radius_of(depth > 0)
        self._freedom = 1 - nearness(distance_to(by_hand), 2 + 0.1 * radius, 4 + 0.4 * radius) * by_hand.any()
        self._first = self._last = _Progress((), State(depth, depth), np.zeros(found.shape, bool))

    @property
    def state(self) -> State:
        """The outline in the reduced photo, after the clicks last given."""
        return self._last.state

    def after(self, clicks: Sequence[Click]) -> Runs:
        progress = self._last
        if progress.clicks != tuple(clicks[: len(progress.clicks)]):
            progress = self._first
        for click in clicks[len(progress.clicks) :]:
            progress = self._step(progress, click)
        self._last = progress
        return self._at_full_size(progress)

    def _step(self, progress: _Progress, click: Click) -> _Progress:
        state, clicks = progress.state, (*progress.clicks, click)
        point = self._reduced(click)
        mark = _halfway(state.depth, point) if click.is_lesion is None else point
        mark = mark._replace(gap=-mark.sign * float(state.depth[mark.y, mark.x]))
        # A click overrules an earlier one on the same spot.
        marks = [each for each in state.marks if each.sign == mark.sign or math.dist(each[:2], mark[:2]) > 1.5]
        depth, borders = state.depth, [self._reduced(each) for each in clicks if each.is_lesion is None]
        if mark.gap > 0:
            radius, empty = radius_of(depth > 0), not (depth > 0).any()
            near = 2 * mark.gap + 0.2 * radius
            freedom = np.maximum(self._freedom, nearness(distance_from(mark, depth), near, 1.4 * near + 0.2 * radius))
            for border in borders[:-1] if click.is_lesion is None else borders:
                held = min(0.6 * radius, math.dist(border[:2], mark[:2])) + 1
                freedom *= 1 - nearness(distance_from(border, depth), held / 4, held)
            proposed = proposal(self._photo, State(depth, state.earlier, tuple(marks)), mark, self._head)
            depth = proposed if empty else depth + freedom * (proposed - depth)
            mark = mark._replace(gap=0) if empty else mark
        marks.append(mark._replace(gap=max(mark.gap, 0)))
        if (depth > 0).any() and not (depth > 0).all():
            for border in borders:
                depth = bend(depth, border, -float(depth[border.y, border.x]))
        depth = honour(depth, marks)
        moved = progress.moved | (np.abs(depth - state.depth) > 0.05)
        return _Progress(clicks, State(depth_in(depth), state.depth, tuple(marks)), moved)

    def _reduced(self, click: Click) -> Mark:
        (rows, columns), (height, width) = self._freedom.shape, self._start.shape
        x, y = int((click.x + 0.5) * columns / width), int((click.y + 0.5) * rows / height)
        return Mark(x, y, 1 if click.is_lesion else -1, 0)

    def _at_full_size(self, progress: _Progress) -> Runs:
        shape, mask = self._start.shape, self._start
        if progress.moved.any():
            planes = blur(progress.state.depth, 0.6), progress.moved - np.float32(0.5)
            new, moved = (Runs.where_positive(_no_larger(each, shape), shape) for each in planes)
            mask = mask.combine(lambda old, new, moved: moved & new | ~moved & old, new, moved)
        # Clicks can lie closer together than the reduced photo tells apart.
        sided = [click for click in progress.clicks if click.is_lesion is not None]
        for click in sided:
            if mask.holds(click.x, click.y) != click.is_lesion:
                rivals = [math.dist(click[:2], other[:2]) for other in sided if other.is_lesion != click.is_lesion]
                radius = int(min([2 * max(shape) / max(self._freedom.shape), *(each / 2 for each in rivals)]))
                dab = Runs.disc(click.x, click.y, radius, shape)
                mask = mask.combine(np.logical_or if click.is_lesion else np.greater, dab)
        return mask


def _halfway(depth: Plane, border: Mark) -> Mark:
    """Return the click that says the same as a point of the true border: amid the error between it and the outline."""
    sign = -1 if depth[border.y, border.x] > 0 else 1
    rows, columns = np.nonzero(sign * depth > 0)
    if not len(rows):
        return border._replace(sign=sign)
    nearest = np.argmin((rows - border.y) ** 2 + (columns - border.x) ** 2)
    return Mark(int(border.x + columns[nearest]) // 2, int(border.y + rows[nearest]) // 2, sign, 0)


def _departures(depth: Plane, found: Plane) -> Mask:
    """Return where an outline is not the network's. If that is most of it, the rest agrees only by chance."""
    rim, differs = np.abs(depth) <= 1, np.abs(depth - found) > 1
    if np.count_nonzero(rim & differs) > np.count_nonzero(rim) / 2:
        return rim
    return differs & ((depth > 0) != (found > 0))


def _coverage(mask: Mask, like: Plane) -> Plane:
    """Return the share of each pixel of the reduced photo that a mask covers."""
    levels = np.ascontiguousarray(mask).view(np.uint8) * np.uint8(255)
    how = cv2.INTER_AREA if mask.size > like.size else cv2.INTER_LINEAR
    return cv2.resize(levels, like.shape[::-1], interpolation=how).astype(np.float32) / np.float32(255)


def _no_larger(plane: Plane, shape: Shape) -> Plane:
    if plane.shape[1] <= shape[1]:
        return plane
    return np.asarray(cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_AREA), np.float32)


def read_start(source: PhotoSource, shape: Shape) -> Mask:
    """Decode a mask that must be of the photo's `shape`."""
    mask = read_mask(source)
    if mask.shape != shape:
        raise InputError(
            f"The mask has {mask.shape[1]} × {mask.shape[0]} pixels, and the upright photo {shape[1]} × {shape[0]}."
        )
    return mask

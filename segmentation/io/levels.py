"""Find the labels in the values of a mask, however it was drawn and saved."""

import math
from dataclasses import dataclass
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.arrays import Mask, pack_colours, unpack_colours
from segmentation.errors import InputError
from segmentation.io.appearance import Appearance, appearance
from segmentation.io.colour_maps import colour_map_levels
from segmentation.io.questions import DEFAULT_THRESHOLD, Reading

MOST_LABELS = 12
"""With more values than this a picture has soft edges or continuous tones, not only labels."""
ANOTHER_COLOUR = 56
"""Colours that differ by more than this in a channel are not one colour with JPEG's noise on it."""
WHITE = "255"
"""The label of a plain mask. It means lesion, whatever other labels its set has."""

BLACK_UP_TO, WHITE_FROM, VIVID_FROM = 24, 231, 100
"""Channel values that pass for black, for white and for a pure colour, with room for JPEG's noise."""
NOISY_ONE = 4
"""JPEG's noise lifts a mask of 0 and 1 no higher than this."""
NEARLY_TOP = 0.97
"""A level within this share of the highest is the same label, saved a little darker."""
MOST_BETWEEN, LEAST_AT_ENDS = 0.4, 0.5
"""Shares of a mask's pixels, however blurred: those far from all its labels, and those close to one."""
SAMPLE = 10_000
"""So many pixels tell a colour as well as all do."""

_BLOCK = np.ones((3, 3), np.uint8)


class NotAMask(InputError):
    def __init__(self, message: str = "The picture has continuous tones like a photo, so it is not a mask.") -> None:
        super().__init__(message)


@dataclass(frozen=True)
class Layers:
    """A mask for each label. An empty mask, and one that was cut from probabilities, has the one label ""."""

    masks: dict[str, Mask]
    background: str = "0"
    white: float = 0
    """The value that stood for a probability of 1, if the values were probabilities."""
    peak: float = 0


def find_layers(values: NDArray[Any], reading: Reading, *, lossy: bool = False, predicted: bool = False) -> Layers:
    """Return what `values`, with or without channels, mark. Only a prediction may hold probabilities or logits."""
    if values.dtype == bool and values.ndim == 2:
        return Layers({WHITE: values.view(np.uint8) != 0})  # Pillow's booleans hold 255, which breaks byte arithmetic.
    if values.ndim == 3:
        values = _without_alpha(values)
    if values.ndim == 3 and (values[..., 0] == values[..., 1]).all() and (values[..., 1] == values[..., 2]).all():
        values = np.ascontiguousarray(values[..., 0])
    if values.ndim == 3:
        pixels = _colour_bytes(values)
        if (levels := colour_map_levels(pixels)) is None:
            return _from_colours(pixels, predicted=predicted)
        values = levels
    return _from_grey(values, reading, lossy=lossy, predicted=predicted)


def _from_grey(levels: NDArray[Any], reading: Reading, *, lossy: bool, predicted: bool) -> Layers:
    low, high = levels.min().item(), levels.max().item()
    threshold = reading.threshold or DEFAULT_THRESHOLD
    if predicted and low < 0:
        return Layers({"": levels > math.log(threshold / (1 - threshold))})
    white = 1 if high <= 1 else 255 if high <= 255 and levels.dtype != np.uint16 else 65535
    if low < 0 or high > white:
        raise InputError(f"The values run from {low:g} to {high:g}, so they are neither labels nor probabilities.")

    def probabilities() -> Layers:
        scale = reading.white or white
        share = 1 / (1 + math.exp(-threshold)) if reading.saved_as == "sigmoid-twice" else threshold
        # An integer keeps the comparison in bytes.
        cut = share * scale if levels.dtype.kind == "f" else int(share * scale + 1e-9)
        return Layers({"": levels > cut}, white=scale, peak=high)

    top = cast(Mask, levels == high)
    two_levels = low < high and np.count_nonzero(top) == np.count_nonzero(levels != low if low else levels)
    plain = two_levels and low == 0 and high in (1, 255, 65535)
    if predicted and reading.white:
        return probabilities()
    if predicted and not plain:
        fractions = levels.dtype.kind == "f" and high <= 1
        if fractions or low > 0 or (reading.threshold is not None and not reading.labels):
            return probabilities()
    if low == high:
        return Layers({WHITE if high > white / 2 else "": np.full(levels.shape, high > white / 2)})
    if two_levels:
        return Layers({WHITE if high == 65535 else f"{high:g}": top}, f"{low:g}", peak=high)
    if lossy and high <= NOISY_ONE:
        return Layers({"1": levels > 0})

    scaled = levels if levels.dtype == np.uint8 else (levels * np.float32(255 / high) + 0.5).astype(np.uint8)
    labels = _flat_levels(scaled, lossy=lossy, predicted=predicted, counted=high <= MOST_LABELS)
    if len(labels) > 1:
        steps = [int(scaled.min()), *labels]
        nearest = cv2.LUT(scaled, np.abs(np.arange(256)[:, None] - steps).argmin(axis=1).astype(np.uint8))
        names = (f"{levels.flat[np.argmax(scaled == label)]:g}" for label in labels)
        return Layers({name: nearest == at for at, name in enumerate(names, 1)}, f"{low:g}", peak=high)
    if predicted:
        return probabilities()
    _refuse_tones(scaled)
    if low > high / 5:
        raise NotAMask("The picture is grey throughout like a photo, so it is not a mask.")
    return Layers({WHITE: cast(Mask, levels > (low + high) / 2)})


def _flat_levels(levels: NDArray[np.uint8], *, lossy: bool, predicted: bool, counted: bool = False) -> list[int]:
    """List the levels above the background that fill areas. Those of soft edges form only thin lines."""
    counts = cv2.calcHist([levels], [0], None, [256], [0, 256]).ravel()
    present = np.flatnonzero(counts)
    low, high = int(present[0]), int(present[-1])
    few = len(present) <= MOST_LABELS and not lossy
    margin = (high - low) // 8
    if not few and (predicted or counts[low + margin + 1 :].sum() > 0.9 * levels.size):
        return [high]
    flat = cv2.compare(cv2.dilate(levels, _BLOCK), cv2.erode(levels, _BLOCK), cv2.CMP_EQ)
    areas = cv2.calcHist([levels], [0], flat, [256], [0, 256]).ravel()
    if few:
        # Nobody anti-aliases between 0 and 2, so small numbers are labels however thin.
        inner = [int(level) for level in present[1:-1] if areas[level] or counted]
        return [*(level for level in inner if level < NEARLY_TOP * high), high]
    enough = max(9, 0.05 * counts[low + margin + 1 :].sum())
    labels = [level for level in range(low + margin + 1, high - margin) if areas[level] >= enough]
    if labels and appearance(np.dstack([levels] * 3)) is Appearance.GREY:
        _refuse_tones(levels, apart_from=labels[:2])
    return [*labels, high]


def _refuse_tones(levels: NDArray[np.uint8], apart_from: list[int] | None = None) -> None:
    """A mask is mostly at its darkest, its lightest or a label, even if it is blurred."""
    counts = cv2.calcHist([levels], [0], None, [256], [0, 256]).ravel()
    present = np.flatnonzero(counts)
    ends, margin = [present[0], present[-1], *(apart_from or [])], (present[-1] - present[0]) // 8
    distance = np.abs(np.arange(256)[:, None] - np.array(ends)).min(axis=1)
    between, at_ends = counts[distance > margin].sum(), counts[distance <= margin // 3].sum()
    if between > MOST_BETWEEN * levels.size or at_ends < LEAST_AT_ENDS * levels.size:
        raise NotAMask


def _without_alpha(values: NDArray[Any]) -> NDArray[Any]:
    """Return the alpha where only that is drawn, and otherwise the picture as it looks on black."""
    if values.shape[2] == 3:
        return values
    colours, alpha = values[..., 0] if values.shape[2] == 2 else values[..., :3], values[..., -1]
    if alpha.min() == alpha.max():
        return alpha if not alpha.any() and (colours == colours[0, 0]).all() else colours
    solid = colours[alpha == alpha.max()]
    if (solid == solid[0]).all():
        return np.ascontiguousarray(alpha)
    shown = alpha > alpha.max() / 2
    return cast(NDArray[Any], colours * (shown if colours.ndim == 2 else shown[..., None]))


def _from_colours(pixels: NDArray[np.uint8], *, predicted: bool) -> Layers:
    paper, ink = _paper_and_ink(pixels)
    reach = float(np.square(ink - paper).sum())
    if not reach:
        return Layers({_label(ink) if ink.max() > 127 else "": np.full(pixels.shape[:2], bool(ink.max() > 127))})
    exact = _colours(pixels)
    few = len(exact) <= MOST_LABELS
    if not few and not _is_ink_on_paper(pixels, paper, ink):
        raise NotAMask("The picture has many colours like a photo or a figure, so it is not a mask.")
    along = np.append(ink - paper, -(ink - paper) @ paper) * (255 / reach)
    levels = cast(NDArray[np.uint8], cv2.transform(pixels, along[None]))
    blend = (paper + np.linspace(0, 1, 256)[:, None] * (ink - paper)).round().astype(np.uint8)
    off_blend = (cv2.absdiff(pixels, blend[levels]) > ANOTHER_COLOUR).any(axis=2)
    strays = cv2.erode(np.asarray(off_blend, np.uint8), np.ones((5, 5), np.uint8)).any()
    shades = _flat_levels(levels, lossy=True, predicted=predicted)[:-1]
    if not strays and not shades and not (few and off_blend.any()):
        return Layers({_label(ink): levels > 127}, _label(paper))
    solid = cv2.erode((_distance(pixels, paper) > ANOTHER_COLOUR).view(np.uint8), _BLOCK).view(bool)
    inks = [colour for colour in (exact if few else _colours(pixels[solid], share=0.02)) if (colour != paper).any()]
    if len(inks) < 2:
        raise NotAMask("The picture has many colours like a photo or a figure, so it is not a mask.")
    nearest = np.argmin([_distance(pixels, colour) for colour in (paper, *inks)], axis=0)
    return Layers({_label(colour): nearest == at for at, colour in enumerate(inks, 1)}, _label(paper))


def _is_ink_on_paper(pixels: NDArray[np.uint8], paper: NDArray[np.float64], ink: NDArray[np.float64]) -> bool:
    """Tell a mask with smoothed edges or JPEG's noise from a photo, even one that is mostly a black surround."""
    if BLACK_UP_TO < paper.min() < WHITE_FROM or (paper.min() <= BLACK_UP_TO < paper.max() < VIVID_FROM):
        return False
    away = _distance(pixels, paper)
    if np.count_nonzero(away <= 2) < 0.5 * np.count_nonzero(away <= ANOTHER_COLOUR // 2):
        return False  # Paper is flat, and pale skin is not.
    drawn = cv2.erode((away > ANOTHER_COLOUR // 2).view(np.uint8), _BLOCK).view(bool)
    if not drawn.any():
        return True
    inside = pixels[drawn][:: max(1, np.count_nonzero(drawn) // SAMPLE)]
    counts = np.sort(np.unique(pack_colours(inside), return_counts=True)[1])
    white_on_black = ink.min() >= WHITE_FROM and paper.max() <= BLACK_UP_TO
    pure = white_on_black or (ink.min() <= BLACK_UP_TO and ink.max() >= VIVID_FROM)
    near_ink = (np.abs(inside - ink).max(axis=1) <= ANOTHER_COLOUR).mean()
    return bool(counts[-4:].sum() >= 0.5 * len(inside) or (pure and near_ink >= 0.8))


def _paper_and_ink(pixels: NDArray[np.uint8]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the colours of background and lesion: a colour is ink on white paper, else the darker is the paper."""
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    first = border[np.argsort(border.sum(axis=1))[len(border) // 2]].astype(float)
    away = _distance(pixels, first)
    far = pixels[away >= 0.75 * away.max()]
    far = far[:: max(1, len(far) // SAMPLE)]
    dark, light = sorted([first, far[np.argsort(pack_colours(far))[len(far) // 2]].astype(float)], key=sum)
    return (light, dark) if light.min() > WHITE_FROM and np.ptp(dark) > ANOTHER_COLOUR else (dark, light)


def _distance(pixels: NDArray[np.uint8], colour: NDArray[np.float64]) -> NDArray[np.uint8]:
    red, green, blue = cv2.split(cv2.absdiff(pixels, np.append(colour, 0)))
    return cast(NDArray[np.uint8], cv2.max(cv2.max(red, green), blue))


def _colour_bytes(values: NDArray[Any]) -> NDArray[np.uint8]:
    if values.dtype == np.uint8:
        return np.ascontiguousarray(values)
    return cast(NDArray[np.uint8], (values * np.float32(255 / max(values.max(), 1)) + 0.5).astype(np.uint8))


def _colours(pixels: NDArray[np.uint8], share: float = 0) -> NDArray[np.float64]:
    colours, counts = np.unique(pack_colours(pixels), return_counts=True)
    colours = colours[counts > share * counts.sum()]
    return unpack_colours(colours).astype(float)


def _label(colour: NDArray[np.float64]) -> str:
    return f"#{colour.astype(np.uint8).tobytes().hex()}"

"""Find the lesion in the values of a mask, however it was drawn and saved."""

from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.arrays import Mask
from segmentation.errors import InputError
from segmentation.io.questions import DEFAULT_THRESHOLD, Reading, question_labels

MOST_LABELS = 12
"""With more values than this a picture has soft edges or continuous tones, not only labels."""

_BLOCK = np.ones((3, 3), np.uint8)


def find_lesion(values: NDArray[Any], reading: Reading, *, lossy: bool = False, predicted: bool = False) -> Mask:
    """Return where `values`, with or without channels, mark lesion. Only a prediction may hold probabilities."""
    if values.dtype == bool and values.ndim == 2:
        return values.view(np.uint8) != 0  # Pillow's booleans hold 255, which breaks byte arithmetic.
    if values.ndim == 3:
        values = _without_alpha(values)
    if values.ndim == 3 and (values[..., 0] == values[..., 1]).all() and (values[..., 1] == values[..., 2]).all():
        values = np.ascontiguousarray(values[..., 0])
    if reading.labels not in ("", "all") and (chosen := _chosen_labels(values, reading.labels)) is not None:
        return chosen
    if values.ndim == 3:
        return _from_colours(values, reading, predicted=predicted)
    return _from_grey(values, reading, lossy=lossy, predicted=predicted)


def _from_grey(levels: NDArray[Any], reading: Reading, *, lossy: bool, predicted: bool) -> Mask:
    low, high = levels.min().item(), levels.max().item()
    fractions = levels.dtype.kind == "f" and high <= 1
    white = 1 if high <= 1 else 255 if high <= 255 and levels.dtype != np.uint16 else 65535
    if low < 0 or high > white:
        raise InputError(f"The values run from {low:g} to {high:g}. If they are logits, save probabilities instead.")
    top = cast(Mask, levels == high)
    two_levels = np.count_nonzero(top) + np.count_nonzero(levels == low) == levels.size
    if two_levels and low == 0 and high in (1, 255, 65535):
        return top
    if predicted and (fractions or reading.threshold is not None) and not reading.labels:
        return levels > _cut(reading, white, levels)
    if low == high:
        return np.full(levels.shape, high > white / 2)
    if two_levels:
        return top
    if lossy and high <= 4:  # A mask of 0 and 1, with JPEG's noise on it.
        return levels > 0

    scaled = levels if levels.dtype == np.uint8 else (levels * np.float32(255 / high) + 0.5).astype(np.uint8)
    labels = _flat_levels(scaled, lossy=lossy, predicted=predicted)
    if len(labels) > 1:
        if reading.labels == "all":
            return scaled > (int(scaled.min()) + labels[0]) // 2
        raise _several([f"{levels.flat[np.argmax(scaled == label)]:g}" for label in labels])
    if predicted:
        return levels > _cut(reading, white, levels)
    _refuse_tones(scaled)
    if low > high / 5:
        raise InputError("The picture is grey throughout like a photo, so it is not a mask.")
    return cast(Mask, levels > (low + high) / 2)


def _cut(reading: Reading, white: int, levels: NDArray[Any]) -> float:
    cut = (reading.threshold or DEFAULT_THRESHOLD) * white
    return cut if levels.dtype.kind == "f" else int(cut + 1e-9)  # An integer keeps the comparison in bytes.


def _flat_levels(levels: NDArray[np.uint8], *, lossy: bool, predicted: bool) -> list[int]:
    """List the levels above the background that fill areas. Those of soft edges form only thin lines."""
    counts = cv2.calcHist([levels], [0], None, [256], [0, 256]).ravel()
    present = np.flatnonzero(counts)
    low, high = int(present[0]), int(present[-1])
    flat = cv2.compare(cv2.dilate(levels, _BLOCK), cv2.erode(levels, _BLOCK), cv2.CMP_EQ)
    areas = cv2.calcHist([levels], [0], flat, [256], [0, 256]).ravel()
    if len(present) <= MOST_LABELS and not lossy:
        # Nobody anti-aliases between 0 and 2, so small numbers are labels however thin.
        inner = [int(level) for level in present[1:-1] if areas[level] or high <= MOST_LABELS]
        return [*(level for level in inner if level < 0.97 * high), high]
    if predicted or counts[low + (high - low) // 8 + 1 :].sum() > 0.9 * levels.size:
        return [high]
    margin = (high - low) // 8
    enough = max(9, 0.05 * counts[low + margin + 1 :].sum())
    return [*(level for level in range(low + margin + 1, high - margin) if areas[level] >= enough), high]


def _refuse_tones(levels: NDArray[np.uint8]) -> None:
    low, high = int(levels.min()), int(levels.max())
    margin = (high - low) // 8
    if np.count_nonzero((levels > low + margin) & (levels < high - margin)) > 0.4 * levels.size:
        raise InputError("The picture has continuous tones like a photo, so it is not a mask.")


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


def _from_colours(values: NDArray[Any], reading: Reading, *, predicted: bool) -> Mask:
    pixels = _colour_bytes(values)
    paper, ink = _paper_and_ink(pixels)
    reach = float(np.square(ink - paper).sum())
    if not reach:
        return np.full(pixels.shape[:2], bool(ink.max() > 127))
    away = _distance(pixels, paper)
    along = np.append(ink - paper, -(ink - paper) @ paper) * (255 / reach)
    levels = cast(NDArray[np.uint8], cv2.transform(pixels, along[None]))
    _refuse_tones(levels)
    if 24 < paper.min() < 231 and len(_colours(pixels)) > MOST_LABELS:
        raise _several([])
    blend = (paper + np.linspace(0, 1, 256)[:, None] * (ink - paper)).round().astype(np.uint8)
    off_blend = (cv2.absdiff(pixels, blend[levels]) > 56).any(axis=2)
    strays = cv2.erode(np.asarray(off_blend, np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    solid = cv2.erode((away > 56).view(np.uint8), _BLOCK).view(bool)
    shades = _flat_levels(levels, lossy=True, predicted=predicted)[:-1]
    if not strays.any() and not shades and not (off_blend.any() and len(_colours(pixels)) <= MOST_LABELS):
        return levels > 127
    if reading.labels == "all":
        return away > min(56, int(away.max()) // 2)
    found = _colours(pixels) if len(_colours(pixels)) <= MOST_LABELS else _colours(pixels[solid], share=0.02)
    raise _several([f"#{colour:06x}" for colour in found if colour != _packed(paper.astype(np.uint8))])


def _paper_and_ink(pixels: NDArray[np.uint8]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the colours of background and lesion: a colour is ink on white paper, else the darker is the paper."""
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    first = border[np.argsort(border.sum(axis=1))[len(border) // 2]].astype(float)
    away = _distance(pixels, first)
    far = pixels[away >= 0.75 * away.max()]
    far = far[:: max(1, len(far) // 10_000)]
    dark, light = sorted([first, far[np.argsort(_packed(far))[len(far) // 2]].astype(float)], key=sum)
    return (light, dark) if light.min() > 231 and np.ptp(dark) > 56 else (dark, light)


def _distance(pixels: NDArray[np.uint8], colour: NDArray[np.float64]) -> NDArray[np.uint8]:
    red, green, blue = cv2.split(cv2.absdiff(pixels, np.append(colour, 0)))
    return cast(NDArray[np.uint8], cv2.max(cv2.max(red, green), blue))


def _colour_bytes(values: NDArray[Any]) -> NDArray[np.uint8]:
    if values.dtype == np.uint8:
        return np.ascontiguousarray(values)
    return cast(NDArray[np.uint8], (values * np.float32(255 / max(values.max(), 1)) + 0.5).astype(np.uint8))


def _packed(pixels: NDArray[np.uint8]) -> NDArray[np.int32]:
    return np.asarray(pixels.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32))


def _colours(pixels: NDArray[np.uint8], share: float = 0) -> list[int]:
    colours, counts = np.unique(_packed(pixels), return_counts=True)
    return [int(colour) for colour in colours[counts > share * counts.sum()]]


def _several(labels: list[str]) -> InputError:
    if len(labels) < 2:
        return InputError("The picture has many colours like a photo, so it is not a mask.")
    return question_labels(labels)


def _chosen_labels(values: NDArray[Any], answer: str) -> Mask | None:
    """Select the labels named in `answer`, or return None for a plain two-level mask that the answer is not about."""
    try:
        words = [word.strip() for word in answer.split(",")]
        colours = [np.array([*bytes.fromhex(word[1:])], float).reshape(3) for word in words if word.startswith("#")]
        greys = [float(word) for word in words if not word.startswith("#")]
    except ValueError:
        raise InputError(f"Give labels as `all`, numbers or #rrggbb colours, not {answer!r}.") from None
    if values.ndim == 3:
        pixels = _colour_bytes(values)
        return np.any([_distance(pixels, colour) <= 56 for colour in colours], axis=0) if colours else None
    present = np.unique(values)
    if len(present) > MOST_LABELS:  # Soft edges: a pixel belongs to the label that it is near.
        return np.any([np.abs(values - grey) <= present[-1] / 8 for grey in greys], axis=0) if greys else None
    if not greys or (len(present) <= 2 and present[-1] == 255 and 255 not in greys):
        return None
    return np.isin(values, greys)

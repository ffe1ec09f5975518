"""Notice predictions that were saved wrongly, by trying a few other readings of a sample against the references."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from segmentation.arrays import Mask, Shape
from segmentation.errors import InputError
from segmentation.io.masks import Decoded, decode_mask, same_aspect, undo_mistake
from segmentation.io.questions import MISTAKES, Question, Reading
from segmentation.metrics.overlap import jaccard

SAMPLE = 24
TRIAL_SIDE = 128
GAIN, LUCK = 0.05, 0.3
"""Another reading must raise the mean Jaccard by `GAIN`, and by `LUCK` over the number of cases on top."""
MOSTLY = 0.7
"""It must also be the better on this share of the cases where the two differ,"""
PLAUSIBLE = 0.4
"""and reach this mean Jaccard, or the predictions are merely bad."""
NEARLY_ALL = 0.9
FULL = 0.99
FEWEST_ALIKE = 3

_OF_VALUES = ("sigmoid-twice", "another-scale")


@dataclass(frozen=True)
class Trial:
    """A prediction, the upright shape and EXIF orientation of its photo, and its reference if there is one."""

    content: bytes
    shape: Shape
    orientation: int
    reference: Mask | None


def sample_of[T](items: Sequence[T]) -> list[T]:
    count = min(SAMPLE, len(items))
    return [items[step * len(items) // count] for step in range(count)]


def shrink(mask: Mask) -> Mask:
    """A trial compares masks at a small size, whatever their own."""
    size = TRIAL_SIDE, TRIAL_SIDE
    return np.asarray(cv2.resize(mask.view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT), bool)


def question_mistake(trials: Iterable[Trial], reading: Reading) -> Question | None:
    """Ask if another reading fits far better, or if nearly all masks are full or empty. Never choose."""
    if reading.saved_as:
        return None
    readings, references = _readings(trials, reading)
    if not readings:
        return None
    shares = np.array([each["is"].mean() for each in readings])
    blank_references = sum(each is not None and not 0 < each.mean() < FULL for each in references)
    alike = next(
        (word for word, hits in (("full", shares >= FULL), ("empty", shares == 0)) if hits.mean() >= NEARLY_ALL), ""
    )
    scored = [(each, reference) for each, reference in zip(readings, references, strict=True) if reference is not None]
    fits = {
        way: np.array([jaccard(each.get(way, each["is"]), reference) for each, reference in scored])
        for way in ("is", *MISTAKES)
        if any(way in each for each, _ in scored)
    }
    best = max(fits, key=lambda way: fits[way].mean(), default="is")
    if best != "is":
        gains, mean = fits[best] - fits["is"], fits[best].mean()
        enough = gains.mean() > GAIN + LUCK / len(gains) and (gains > 0).sum() >= MOSTLY * (gains != 0).sum()
        if enough and mean > PLAUSIBLE:
            message = (
                f"As they are, {len(gains)} sampled predictions have a mean Jaccard of {fits['is'].mean():.2f}; "
                f"{MISTAKES[best]}, they have {mean:.2f}. How were they saved?"
            )
            return Question("saved_as", message, (best, "is"))
    if alike and len(readings) >= FEWEST_ALIKE and blank_references < NEARLY_ALL * len(readings):
        cure = "sigmoid-twice" if alike == "full" else "another-scale"
        cured = any(cure in each and 0 < each[cure].mean() < FULL for each in readings)
        message = f"Nearly all of {len(readings)} sampled predictions are {alike}. How were they saved?"
        return Question("saved_as", message, (cure, "is") if cured else ("is",))
    return None


def _readings(trials: Iterable[Trial], reading: Reading) -> tuple[list[dict[str, Mask]], list[Mask | None]]:
    """Return each prediction in each way that it could be read. An inverted one is left to its own question."""
    readings, references, soft = [], [], []
    for trial in trials:
        try:
            decoded = _decode(trial, reading)
        except InputError:
            continue
        if decoded.question or (decoded.traits.polarity < 0 and not reading.lesion):
            continue
        ways = {"is": shrink(decoded.mask)}
        small = decoded.mask[:: (step := max(1, min(decoded.mask.shape) // (4 * TRIAL_SIDE))), ::step]
        for way in MISTAKES:
            if way.startswith("letterboxed"):
                if not same_aspect(small.shape, trial.shape):
                    ways[way] = shrink(undo_mistake(small, way, trial.shape))
            elif way not in _OF_VALUES:
                ways[way] = undo_mistake(ways["is"], way, trial.shape)
        if decoded.traits.white:
            ways["sigmoid-twice"] = shrink(_decode(trial, replace(reading, saved_as="sigmoid-twice")).mask)
            soft.append((ways, replace(trial, reference=None), decoded.traits))
        readings.append(ways)
        references.append(None if trial.reference is None else shrink(trial.reference))
    peak = max((traits.peak for _, _, traits in soft), default=0)
    for ways, trial, traits in soft:
        if 0 < peak < NEARLY_ALL * traits.white:
            ways["another-scale"] = shrink(_decode(trial, replace(reading, white=peak)).mask)
    return readings, references


def _decode(trial: Trial, reading: Reading) -> Decoded:
    return decode_mask(trial.content, reading, predicted=True, photo=trial.shape, orientation=trial.orientation)

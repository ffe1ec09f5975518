"""Questions that no single mask raises, but its set does."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from segmentation.errors import InputError
from segmentation.io.levels import WHITE
from segmentation.io.masks import Traits
from segmentation.io.questions import Question, Reading, question_labels

SMALLEST_SET = 5
"""Folders with fewer masks than this, as where each case has its own, are judged together."""

type Verdict = InputError | Reading | None
"""A question or a refusal; or the way to decode the mask again; or nothing, if it stands as it was decoded."""


@dataclass(frozen=True, slots=True)
class Seen:
    """A mask that was decoded by `first_reading`, with the answers that hold for it."""

    set: Hashable
    traits: Traits
    reading: Reading


def first_reading(reading: Reading) -> Reading:
    """Leave out the answer that only the set can say is about this mask."""
    return replace(reading, lesion="") if reading.lesion else reading


def judge(masks: Sequence[Seen], *, predicted: bool) -> list[Verdict]:
    verdicts: list[Verdict] = [None] * len(masks)
    classes = Counter(label for mask in masks if mask.traits.named for label in mask.traits.labels)
    for members in _sets(masks):
        together = _Set([masks[at].traits for at in members], classes, predicted=predicted)
        for at in members:
            verdicts[at] = together.verdict(masks[at].traits, masks[at].reading)
    return verdicts


def _sets(masks: Sequence[Seen]) -> Iterator[list[int]]:
    sets: dict[Hashable, list[int]] = defaultdict(list)
    for at, mask in enumerate(masks):
        sets[mask.set].append(at)
    yield from (members for members in sets.values() if len(members) >= SMALLEST_SET)
    yield [at for members in sets.values() if len(members) < SMALLEST_SET for at in members]


class _Set:
    def __init__(self, traits: list[Traits], classes: Counter[str], *, predicted: bool) -> None:
        self.predicted, self.size, self.classes = predicted, len(traits), sorted(classes)
        self.polarities = Counter(each.polarity for each in traits)
        self.label_sets = Counter(each.labels for each in traits if each.labels and not each.named)
        self.labels = sorted({label for each in self.label_sets if len(each) > 1 for label in each}, key=_by_value)
        whites = Counter(each.white for each in traits if each.white)
        self.white = whites.most_common(1)[0][0] if 2 * whites.total() > self.size else 0
        self.peak = max((each.peak for each in traits), default=0)

    def verdict(self, traits: Traits, reading: Reading) -> Verdict:
        again = first = first_reading(reading)
        if self.predicted and reading.saved_as == "another-scale" and traits.peak:
            again = replace(again, white=self.peak)
        elif self.white and traits.peak and not traits.white and traits.peak < self.white:
            again = replace(again, white=self.white)  # Among probability maps, this is a faint one and not labels.
        if self._seems_inverted(traits, reading):
            if not reading.lesion:
                count = f"{self.polarities[-1]:,} of {self.size:,} masks are" if self.size > 1 else "The mask is"
                return Question(
                    "lesion", f"{count} white around a black middle, which looks inverted. Which is lesion?"
                )
            if reading.lesion == "black":
                return replace(again, lesion="black")
        return again if again is not first else self._about_labels(traits, reading)

    def _seems_inverted(self, traits: Traits, reading: Reading) -> bool:
        inverted, normal = self.polarities[-1], self.polarities[1]
        whole_set = inverted > normal or (inverted == normal and reading.lesion == "black")
        if self.predicted:  # A model's odd mask is its own failure, and turning it round would hide that.
            return whole_set and (2 * inverted > self.size or bool(reading.lesion))
        return traits.polarity < 0 or (whole_set and traits.polarity == 0 and not traits.named)

    def _about_labels(self, traits: Traits, reading: Reading) -> Verdict:
        labels = self.classes if traits.named else self.labels
        if len(labels) < 2 or not traits.labels or any(map(reading.chooses, traits.labels)):
            return None
        if len(traits.labels) > 1:
            return question_labels(labels)
        (label,) = traits.labels
        usual = 2 * self.label_sets[traits.labels] > self.label_sets.total()
        if not traits.named and (label not in labels or label == WHITE or usual):
            return None
        if not any(map(reading.chooses, labels)):
            return question_labels(labels)
        if self.predicted:
            return replace(first_reading(reading), only_chosen=True)
        return InputError(f"Its only label, {label}, is not lesion, so it would be empty.")


def _by_value(label: str) -> tuple[int, str]:
    return len(label), label

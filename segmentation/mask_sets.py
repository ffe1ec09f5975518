"""A folder or archive of masks, read and paired by the same plan as an import."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import Any

from segmentation.arrays import Mask, Shape
from segmentation.errors import InputError
from segmentation.io.decoding import open_picture, pending_turn, turned_shape
from segmentation.io.doubts import Seen, first_reading, judge
from segmentation.io.masks import DRAWING_SIGNATURE, Traits, check_start, decode_mask
from segmentation.io.mistakes import Trial, question_mistake, sample_of
from segmentation.io.names import mask_stems
from segmentation.io.pairing import name_cases
from segmentation.io.plan import File, Known, Plan, Planned, describe_rules, make_plan
from segmentation.io.questions import Question, Reading, explain
from segmentation.io.roles import Expected, look_at

type Progress = Callable[[Sequence[Any]], Iterable[Any]]

_one_at_a_time = threading.Lock()


@dataclass
class Remarks:
    """What to tell the user about files: `problems` could not be used, and `notes` need no action."""

    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def refuse(self, errors: Mapping[Planned, InputError], flag_prefix: str = "") -> None:
        """Name each file with its cause. Files with the same question share a line."""
        asked: dict[tuple[str, tuple[str, ...]], list[Planned]] = {}
        for planned, error in errors.items():
            if isinstance(error, Question):
                asked.setdefault((error.topic, error.options), []).append(planned)
            else:
                self.problems.append(f"{planned.path}: {error}")
        for (topic, _), (first, *others) in asked.items():
            more = f" and {len(others):,} more" if others else ""
            self.problems.append(f"{first.path}{more}: {explain(errors[first], flag_prefix * (topic == 'lesion'))}")


def plan_of(files: list[File], expected: Expected, known: Sequence[Known] = ()) -> Plan:
    return make_plan(files, expected, known=known, looks=look_at(files, expected))


def content_of(planned: Planned) -> bytes:
    with _one_at_a_time:  # The members of an archive share one open file.
        return planned.file.entry.read(check_start)


class MaskSet:
    """The masks of one side, with what decoding them has shown."""

    def __init__(self, plan: Plan, root: str, *, predicted: bool) -> None:
        self.predicted = predicted
        self.errors = {
            each: each.problem for each in plan.files if each.problem and not each.reason and each.role != "photo"
        }
        self.masks = [each for each in plan.of_role("mask") if each not in self.errors]
        self.rules = plan.rules()
        self._photos = {each.path: each for each in plan.of_role("photo")}
        self._traits: dict[Planned, Traits] = {}
        self._alike: dict[Traits, Traits] = {}
        self._again: dict[Planned, Reading] = {}
        if not (self.masks or self.errors):
            raise InputError(f"There is no mask in {root}.")

    def read(self, planned: Planned, shape: Shape | None = None, orientation: int = 1) -> Mask | None:
        entry, reading = planned.file.entry, self._again.get(planned) or first_reading(planned.file.reading)
        try:
            content = content_of(planned)
            if shape is None and content.startswith(DRAWING_SIGNATURE) and entry.declared:
                shape, orientation = self._size_of(entry.declared.photo)
            classes = entry.declared.labels if entry.declared else ()
            decoded = decode_mask(
                content, reading, predicted=self.predicted, photo=shape, orientation=orientation, classes=classes
            )
        except InputError as error:
            self.errors[planned] = error.with_traceback(None)
            return None
        self._traits.setdefault(planned, self._alike.setdefault(decoded.traits, decoded.traits))
        if decoded.question:
            self.errors[planned] = decoded.question
        return decoded.mask

    def settle(self) -> set[Planned]:
        """Judge what was read as a set, and return the masks that are to be read again."""
        seen = [Seen(each.file.name.place.split, traits, each.file.reading) for each, traits in self._traits.items()]
        for planned, verdict in zip(self._traits, judge(seen, predicted=self.predicted), strict=True):
            if isinstance(verdict, Reading):
                self._again[planned] = verdict
                self.errors.pop(planned, None)
            elif verdict:
                self.errors[planned] = verdict
        return set(self._again)

    def _size_of(self, path: str) -> tuple[Shape | None, int]:
        if path not in self._photos:
            return None, 1
        return upright_size(content_of(self._photos[path]))


def upright_size(photo: bytes) -> tuple[Shape, int]:
    """Return a photo's shape as it is shown, and the EXIF orientation that turns it so."""
    with open_picture(BytesIO(photo)) as image:
        return turned_shape((image.height, image.width), turn := pending_turn(image)), turn


def cases_of(references: MaskSet) -> list[Known]:
    first: dict[tuple[object, ...], Planned] = {}
    for mask in references.masks:
        name = mask.file.name
        other = first.setdefault((mask_stems(name.stem)[-1], name.place.folders, name.place.split), mask)
        if other is not mask:
            references.errors[mask] = InputError(f"A second reference for one case; only {other.path} was used.")
    names = [
        [replace(mask.file.name, stem=stem, extension="") for stem in stems[1:] or stems]
        for mask in first.values()
        for stems in [mask_stems(mask.file.name.stem)]
    ]
    called = name_cases([each[-1] for each in names])
    return [Known(mask, case, each) for mask, case, each in zip(first.values(), called, names, strict=True)]


def pair_up(outputs: MaskSet, cases: list[Known], remarks: Remarks) -> dict[str, dict[Known, Planned]]:
    """Return each case's prediction, for each replicate."""
    paired: dict[str, dict[Known, Planned]] = {}
    for each in outputs.masks:
        if isinstance(each.photo, Known):
            paired.setdefault(each.replicate, {})[each.photo] = each
    if not paired and not outputs.errors and cases:
        example = outputs.masks[0]
        why = f" {explain(example.problem)}" if example.problem else ""
        raise InputError(
            f"No prediction is named like a reference: compare {example.path} with {cases[0].key.path}.{why}"
        )
    if strays := [each.path for each in outputs.masks if not each.photo]:
        remarks.notes.append(f"{len(strays)} predictions match no reference, such as {', '.join(strays[:3])}.")
    remarks.notes.extend(describe_rules(outputs.rules))
    return dict(sorted(paired.items()))


def try_other_readings(references: MaskSet, outputs: MaskSet, paired: dict[Known, Planned], reading: Reading) -> None:
    def trials() -> Iterator[Trial]:
        for case, prediction in sample_of(list(paired.items())):
            if (reference := references.read(case.key)) is not None:
                reference = ~reference if case.key.file.reading.lesion == "black" else reference
                try:
                    content = prediction.file.entry.read(check_start)
                except InputError:
                    continue  # It is reported when it is scored.
                yield Trial(content, (reference.shape[0], reference.shape[1]), 1, reference)

    if question := question_mistake(trials(), reading):
        outputs.errors |= dict.fromkeys(paired.values(), question)

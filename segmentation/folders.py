"""Segment and score whole folders or archives, by the same plan as an import."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from segmentation.arrays import Mask, Shape
from segmentation.errors import InputError
from segmentation.io.decoding import one_page, open_picture, pending_turn, turned_shape
from segmentation.io.doubts import Seen, first_reading, judge
from segmentation.io.entries import Declared, open_entries
from segmentation.io.masks import DRAWING_SIGNATURE, Traits, check_start, decode_mask, encode_mask
from segmentation.io.mistakes import Trial, question_mistake, sample_of
from segmentation.io.names import mask_stems
from segmentation.io.pairing import name_cases
from segmentation.io.pictures import read_picture, read_pixels
from segmentation.io.plan import File, Known, Plan, Planned, describe_rules, list_files, make_plan
from segmentation.io.questions import UNANSWERED, Question, Reading, explain
from segmentation.io.roles import Expected, check_photo, look_at
from segmentation.metrics.table import METRICS
from segmentation.outputs import Outputs
from segmentation.photo import BASE_SIDE, Photo

if TYPE_CHECKING:
    from segmentation.segmenting import MethodSource

type Progress = Callable[[Sequence[Any]], Iterable[Any]]

COLUMNS = (*METRICS, "diagonal", "rescaled")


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


@dataclass(frozen=True)
class Scores:
    """A row of `COLUMNS` for each case, NaN where a metric has no value. A `missing` prediction counts as empty."""

    cases: list[str]
    splits: NDArray[np.str_]
    missing: NDArray[np.bool_]
    values: NDArray[np.float64]


def segment_files(
    paths: Sequence[Path],
    out: Path,
    method_source: MethodSource,
    changes: Mapping[str, object],
    remarks: Remarks,
    progress: Progress = iter,
    *,
    reading: Reading = UNANSWERED,
    overwrite: bool = False,
) -> int:
    """Write `<case>_segmentation.png` into `out` for each photo in `paths`, and return how many."""
    from segmentation.segmenting import apply_method, as_method

    method, outputs = as_method(method_source), Outputs("segment", overwrite)
    params = method.params(changes)
    written = 0
    with open_entries(paths) as entries:
        plan = _plan(_with_named_photos(list_files(entries, reading), paths), "photos")
        errors = {each: each.problem for each in plan.files if each.problem}
        photos = [each for each in plan.of_role("photo") if not each.problem]
        if masks := plan.of_role("mask"):
            remarks.notes.append(f"Passed over {len(masks)} masks.")
        if not photos and not errors:
            raise InputError("No photo was found.")
        targets = [out / f"{case}_segmentation.png" for case in name_cases([each.file.name for each in photos])]
        outputs.check(targets)
        for photo, target in progress(list(zip(photos, targets, strict=True))):
            try:
                file = BytesIO(one_page(photo.file.entry.read(check_start), reading.page))
                picture = read_picture(file, BASE_SIDE)
                if reading.role != "photo" and not photo.file.entry.declared:
                    check_photo(picture)
                seen = Photo.from_pixels(picture.pixels, picture.full_shape, partial(read_pixels, file))
                mask = apply_method(seen, method, params).mask
            except InputError as error:
                if not (isinstance(error, Question) and error.topic == "role" and reading.role):
                    errors[photo] = error.with_traceback(None)
            except Exception as error:  # A method may be anyone's, and one photo must not cost the rest.
                errors[photo] = InputError(f"{method.label} failed: {error!r}")
            else:
                outputs.write(target, encode_mask(mask))
                written += 1
    remarks.refuse(errors)
    return written


def _with_named_photos(files: list[File], paths: Sequence[Path]) -> list[File]:
    """A file that is named on the command line is a photo, whatever its extension; a mask among others is not."""
    named = {path.name for path in paths if path.is_file()}
    return [
        File.of(replace(file.entry, declared=Declared("photo")), file.reading)
        if file.entry.path.rpartition("/")[2] in named
        and not file.entry.declared
        and (len(files) == 1 or not file.name.extension)
        else file
        for file in files
    ]


def _plan(files: list[File], expected: Expected, known: Sequence[Known] = ()) -> Plan:
    return make_plan(files, expected, known=known, looks=look_at(files, expected))


def score_files(
    truth: Path, predictions: Path, readings: tuple[Reading, Reading], remarks: Remarks, progress: Progress = iter
) -> Scores | None:
    """Score every reference under `truth`. `readings` say how to read the references and the predictions.

    Return None, with the causes in `remarks`, while a question is open or a prediction cannot be read.
    """
    with open_entries([truth]) as truth_entries, open_entries([predictions]) as predicted_entries:
        listed = list(truth_entries)
        references = _Masks(_plan(list_files(listed, readings[0]), "references"), truth, predicted=False)
        cases = _cases(references)
        files = list_files(predicted_entries, readings[1], predicted=True, truth=listed)
        if truth.is_file() and predictions.is_file() and len(cases) == len(files) == 1:
            cases = [replace(cases[0], names=[files[0].name])]
        outputs = _Masks(_plan(files, "predictions", cases), predictions, predicted=True)
        paired = _paired(outputs, cases, remarks)
        if not outputs.errors:
            _try_other_readings(references, outputs, paired, readings[1])
        values = None if outputs.errors else _measure(references, outputs, cases, paired, progress)
    remarks.refuse(references.errors, "truth-")
    remarks.refuse(outputs.errors)
    if values is None or outputs.errors or any(isinstance(error, Question) for error in references.errors.values()):
        return None
    kept = [at for at, case in enumerate(cases) if case.key not in references.errors]
    return Scores(
        [cases[at].case for at in kept],
        np.array([cases[at].key.file.name.place.split for at in kept], str),
        np.array([cases[at] not in paired for at in kept], bool),
        values[kept],
    )


class _Masks:
    """The masks of one side, with what decoding them has shown."""

    def __init__(self, plan: Plan, root: Path, *, predicted: bool) -> None:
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

    def read(self, planned: Planned, shape: Shape | None = None) -> Mask | None:
        entry, reading = planned.file.entry, self._again.get(planned) or first_reading(planned.file.reading)
        try:
            content, orientation = entry.read(check_start), 1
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
        with open_picture(BytesIO(self._photos[path].file.entry.read(check_start))) as image:
            return turned_shape((image.height, image.width), turn := pending_turn(image)), turn


def _cases(references: _Masks) -> list[Known]:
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


def _paired(outputs: _Masks, cases: list[Known], remarks: Remarks) -> dict[Known, Planned]:
    if len(replicates := sorted({each.replicate for each in outputs.masks if each.photo})) > 1:
        raise InputError(f"These are replicates ({', '.join(replicates[:5])}); score one set of predictions at a time.")
    paired = {each.photo: each for each in outputs.masks if isinstance(each.photo, Known)}
    if not paired and not outputs.errors and cases:
        example = outputs.masks[0]
        why = f" {explain(example.problem)}" if example.problem else ""
        raise InputError(
            f"No prediction is named like a reference: compare {example.path} with {cases[0].key.path}.{why}"
        )
    if strays := [each.path for each in outputs.masks if not each.photo]:
        remarks.notes.append(f"{len(strays)} predictions match no reference, such as {', '.join(strays[:3])}.")
    remarks.notes.extend(describe_rules(outputs.rules))
    return paired


def _try_other_readings(references: _Masks, outputs: _Masks, paired: dict[Known, Planned], reading: Reading) -> None:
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


def _measure(
    references: _Masks, outputs: _Masks, cases: list[Known], paired: dict[Known, Planned], progress: Progress
) -> NDArray[np.float64]:
    from segmentation.scoring import measure

    values = np.full((len(cases), len(COLUMNS)), np.nan)

    def fill(places: Sequence[int]) -> None:
        for at in progress(places):
            if (reference := references.read(cases[at].key)) is not None:
                shape = reference.shape[0], reference.shape[1]
                measured = measure(reference, outputs.read(paired[cases[at]], shape) if cases[at] in paired else None)
                values[at] = [measured[key] for key in COLUMNS]

    fill(range(len(cases)))
    if again := references.settle() | outputs.settle():
        fill([at for at, case in enumerate(cases) if case.key in again or paired.get(case) in again])
    return values

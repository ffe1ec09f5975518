"""Segment and score whole folders or archives, carrying on past a bad file."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import Any

from segmentation.arrays import Mask
from segmentation.errors import InputError
from segmentation.io.entries import Entry, open_entries
from segmentation.io.masks import check_start, encode_mask, looks_inverted, question_inverted, read_mask
from segmentation.io.names import Name, mask_stems, parse_name
from segmentation.io.pairing import CaseIndex, name_cases
from segmentation.io.pictures import Picture, read_picture
from segmentation.io.questions import Reading, explain
from segmentation.outputs import Outputs
from segmentation.photo import BASE_SIDE, Photo

type Named = tuple[Entry, Name]
type Progress = Callable[[Sequence[Any]], Iterable[Any]]


@dataclass
class Remarks:
    """What to tell the user about files: `problems` could not be used, and `notes` need no action."""

    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def refuse(self, entry: Entry, error: InputError) -> None:
        self.problems.append(f"{entry.path}: {explain(error)}")


@dataclass(frozen=True)
class ScoredCase:
    """What `measure` gave for a case. With a `failure`, its prediction was counted as empty."""

    case: str
    split: str
    values: dict[str, float | None]
    failure: str


def segment_files(
    paths: Sequence[Path],
    out: Path,
    method_key: str,
    changes: Mapping[str, object],
    remarks: Remarks,
    progress: Progress = iter,
    *,
    overwrite: bool = False,
) -> int:
    """Write `<case>_segmentation.png` into `out` for each photo in `paths`, and return how many."""
    from segmentation.methods import get_method
    from segmentation.segmenting import apply_method

    method = get_method(method_key)
    params = method.params(changes)
    chosen = {path.name for path in paths if path.is_file()}
    written = 0
    with open_entries(paths) as entries:
        found = list(_pictures(entries, remarks, always=chosen))
        photos = _sift(found, lambda entry, name: _is_photo(entry, name) or entry.path.split("/")[-1] in chosen)
        if len(photos) < len(found):
            remarks.notes.append(f"Passed over {len(found) - len(photos)} masks.")
        if not photos and not remarks.problems:
            raise InputError("No photo was found.")
        cases = name_cases([name for _, name in photos])
        outputs = Outputs("segment", overwrite)
        outputs.check(out / f"{case}_segmentation.png" for case in cases)
        for (entry, _), case in progress(list(zip(photos, cases, strict=True))):
            try:
                picture = _read(entry)
                mask = apply_method(Photo.from_pixels(picture.pixels, picture.full_shape), method, params).mask
            except InputError as error:
                remarks.refuse(entry, error)
                continue
            except Exception as error:  # A method may be anyone's, and one photo must not cost the rest.
                remarks.problems.append(f"{entry.path}: {method.label} failed: {error!r}")
                continue
            outputs.write(out / f"{case}_segmentation.png", encode_mask(mask))
            written += 1
    return written


def score_files(
    truth: Path,
    predictions: Path,
    readings: tuple[Reading, Reading],
    remarks: Remarks,
    progress: Progress = iter,
) -> list[ScoredCase]:
    """Score every reference under `truth`. `readings` say how to read the references and the predictions."""
    from segmentation.scoring import measure

    references, outputs = _MaskSet(readings[0], predicted=False), _MaskSet(readings[1], predicted=True)
    scored = []
    with open_entries([truth]) as truth_entries, open_entries([predictions]) as predicted_entries:
        cases = _cases(references.select(truth_entries, remarks, truth), remarks)
        candidates = outputs.select(predicted_entries, remarks, predictions)
        if truth.is_file() and predictions.is_file() and len(cases) == len(candidates) == 1:
            paired = {0: [candidates[0][0]]}
        else:
            paired = _pair(cases, candidates, remarks)
        names = name_cases([replace(name, stem=mask_stems(name.stem)[-1]) for _, name in cases])
        for at, (entry, name) in progress(list(enumerate(cases))):
            try:
                reference = references.read(entry)
            except InputError as error:
                remarks.refuse(entry, error)
                continue
            prediction, failure = None, "" if at in paired else "There is no prediction."
            try:
                prediction = outputs.read_only(paired[at]) if at in paired else None
            except InputError as error:
                remarks.refuse(paired[at][0], error)
                failure = str(error)
            scored.append(ScoredCase(names[at], name.split, measure(reference, prediction), failure))
    references.refuse_if_inverted(truth, "--truth-lesion")
    outputs.refuse_if_inverted(predictions, "--lesion")
    return scored


@dataclass
class _MaskSet:
    reading: Reading
    predicted: bool
    total: int = 0
    inverted: int = 0

    def select(self, entries: Iterable[Entry], remarks: Remarks, root: Path) -> list[Named]:
        masks = _sift(list(_pictures(entries, remarks)), self._is_mask)
        if not masks:
            raise InputError(remarks.problems[-1] if remarks.problems else f"There is no mask in {root}.")
        return masks

    def _is_mask(self, entry: Entry, name: Name) -> bool:
        if name.kind == "mask":
            return True
        picture = _read(entry)
        return picture.looks_drawn(hinted=name.mask_hint) or (self.predicted and picture.is_grey())

    def read(self, entry: Entry) -> Mask:
        mask = read_mask(BytesIO(entry.read(check_start)), self.reading, predicted=self.predicted)
        self.total += 1
        self.inverted += looks_inverted(mask)
        return mask

    def read_only(self, entries: list[Entry]) -> Mask:
        if len(entries) > 1:
            raise InputError(f"{entries[1].path} is for the same case; score one set of predictions at a time.")
        return self.read(entries[0])

    def refuse_if_inverted(self, root: Path, flag: str) -> None:
        if not self.reading.lesion and (question := question_inverted(self.inverted, self.total)):
            raise InputError(f"{root}: {question} Answer with {flag} black or {flag} white.")


def _read(entry: Entry) -> Picture:
    return read_picture(BytesIO(entry.read(check_start)), BASE_SIDE)


def _is_photo(entry: Entry, name: Name) -> bool:
    if name.kind == "mask":
        return False
    plain_jpeg = not name.mask_hint and entry.path.lower().endswith((".jpg", ".jpeg"))
    return plain_jpeg or not _read(entry).looks_drawn(hinted=name.mask_hint)


def _pictures(entries: Iterable[Entry], remarks: Remarks, always: Container[str] = ()) -> Iterator[Named]:
    """Keep the files that are named like pictures, and those called one of `always`."""
    for entry in entries:
        name = parse_name(entry.path)
        if entry.problem:
            remarks.refuse(entry, InputError(entry.problem))
        elif name.kind in ("picture", "mask") or entry.path.split("/")[-1] in always:
            yield entry, name


def _sift(files: list[Named], wanted: Callable[[Entry, Name], bool]) -> list[Named]:
    """Tell photos from masks. Where all are named alike they are of one kind, and none is decoded to find out."""
    if len({(name.kind, name.mask_hint, Path(entry.path).suffix) for entry, name in files}) == 1:
        return files if files[0][1].kind != "mask" else [file for file in files if wanted(*file)]

    def keep(file: Named) -> bool:
        try:
            return wanted(*file)
        except InputError:
            return True  # It fails again when it is used, and is reported then.

    return list(filter(keep, files))


def _cases(references: list[Named], remarks: Remarks) -> list[Named]:
    cases: dict[tuple[object, ...], Named] = {}
    for entry, name in references:
        first, _ = cases.setdefault((mask_stems(name.stem)[-1].casefold(), name.folders, name.split), (entry, name))
        if first is not entry:
            remarks.refuse(entry, InputError(f"A second reference for one case; only {first.path} was used."))
    return list(cases.values())


def _pair(cases: list[Named], predictions: list[Named], remarks: Remarks) -> dict[int, list[Entry]]:
    index: CaseIndex[int] = CaseIndex()
    for at, (_, name) in enumerate(cases):
        for stem in mask_stems(name.stem):
            index.add(replace(name, stem=stem), at)
    paired: dict[int, list[Entry]] = {}
    strays = []
    for entry, name in predictions:
        try:
            if (found := index.find(name)) is None:
                strays.append(entry.path)
            else:
                paired.setdefault(found, []).append(entry)
        except InputError as error:
            remarks.refuse(entry, error)
    if not paired:
        raise InputError(
            f"No prediction is named like a reference: compare {predictions[0][0].path} with {cases[0][0].path}."
        )
    if strays:
        remarks.notes.append(f"{len(strays)} predictions match no reference, such as {', '.join(strays[:3])}.")
    return paired

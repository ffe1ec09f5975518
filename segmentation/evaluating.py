"""Score sets of predictions, and methods, against the same references without a database."""

import hashlib
import os
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from segmentation.arrays import Mask
from segmentation.errors import InputError
from segmentation.io.decoding import is_dicom
from segmentation.io.entries import Entry, open_entries
from segmentation.io.pairing import CaseIndex
from segmentation.io.pictures import read_photo, read_thumbnail
from segmentation.io.plan import File, Known, Planned, accepted, index_of, list_files
from segmentation.io.questions import UNANSWERED, Question, Reading
from segmentation.mask_sets import (
    MaskSet,
    Progress,
    Remarks,
    cases_of,
    content_of,
    pair_up,
    plan_of,
    try_other_readings,
    upright_size,
)
from segmentation.photo import Photo
from segmentation.results.attributes import attribute_key
from segmentation.results.scores import MEASURED, Contender, Scores, attribute_columns, measured_columns
from segmentation.scoring import measure

if TYPE_CHECKING:
    from segmentation.methods.base import Method

MOST_WORKERS = 16
"""Each holds a few full-size masks."""

NO_PREDICTION, NO_PHOTO = "There is no prediction.", "There is no photo."


class FileSet(NamedTuple):
    """The files of a folder, an archive or a mapping, and what messages call it."""

    name: str
    entries: list[Entry]
    is_file: bool = False

    @classmethod
    def of(cls, path: str | os.PathLike[str], stack: ExitStack) -> Self:
        """List a file, folder or archive, which can be read until `stack` closes."""
        return cls(os.fspath(path), list(stack.enter_context(open_entries([path]))), Path(path).is_file())


@dataclass
class _Row:
    """One replicate of a set of masks, or a method."""

    name: str
    replicate: str = ""
    masks: MaskSet | None = None
    paired: Mapping[Known, Planned] = field(default_factory=dict)
    method: Method | None = None
    lock: Any = field(default_factory=nullcontext)


def score_sets(
    truth: FileSet,
    contenders: Mapping[str, FileSet | Method],
    remarks: Remarks,
    *,
    photos: FileSet | None = None,
    tables: Iterable[Entry] = (),
    readings: tuple[Reading, Reading] = (UNANSWERED, UNANSWERED),
    workers: int | None = None,
    progress: Progress = iter,
) -> Scores | None:
    """`readings` say how to read the references and the predictions. Photos are by default those beside the truth.

    Return None, with the causes in `remarks`, while a question is open or a prediction cannot be read.
    """
    files = list_files(truth.entries, readings[0])
    plan = plan_of(files, "references")
    references = MaskSet(plan, truth.name, predicted=False)
    cases, rows = cases_of(references), []
    listed = {
        name: list_files(each.entries, readings[1], predicted=True, truth=truth.entries)
        for name, each in contenders.items()
        if isinstance(each, FileSet)
    }
    single = all(each.is_file for each in (truth, *contenders.values()) if isinstance(each, FileSet))
    if single and len(cases) == 1 and all(len(each) == 1 for each in listed.values()):
        # Files that were given one by one belong together, whatever they are called.
        cases = [replace(cases[0], names=[*cases[0].names, *(each[0].name for each in listed.values())])]
    cases.sort(key=lambda case: case.case)

    sets = []
    for name, each in contenders.items():
        if not isinstance(each, FileSet):
            rows.append(_Row(name, method=each, lock=nullcontext() if _is_built_in(each) else threading.Lock()))
            continue
        sets.append(masks := MaskSet(plan_of(listed[name], "predictions", cases), each.name, predicted=True))
        replicates = pair_up(masks, cases, remarks)
        rows += [_Row(name, replicate, masks, paired) for replicate, paired in replicates.items()]
        if replicates and not masks.errors:
            try_other_readings(references, masks, next(iter(replicates.values())), readings[1])

    photo_files = list_files(photos.entries) if photos else []
    if photos or any(row.method for row in rows):
        pictures = (plan_of(photo_files, "photos") if photos else plan).of_role("photo")
        if not (photo_of := _photos_of(cases, pictures)):
            raise InputError(
                f"No photo in {(photos or truth).name} is named like a reference. Say where the photos are."
            )
    else:
        photo_of = {}
    scoring = _Scoring(references, cases, rows, photo_of)
    if not any(each.errors for each in sets):
        scoring.fill(range(len(cases)), workers, progress)
        if again := set().union(*(each.settle() for each in (references, *sets))):
            touched = (not again.isdisjoint([case.key, *(row.paired.get(case) for row in rows)]) for case in cases)
            scoring.fill([at for at, flag in enumerate(touched) if flag], workers, progress)

    for masks in (references, *sets):
        errors = dict(sorted(masks.errors.items(), key=lambda each: each[0].path))
        remarks.refuse(errors, "truth-" * (masks is references))
    if any(each.errors for each in sets) or any(isinstance(each, Question) for each in references.errors.values()):
        return None
    found = [each for each in (*files, *photo_files) if each.name.kind == "table" and not each.entry.declared]
    _apply_tables([*found, *map(File.of, tables)], cases, scoring.attributes, readings[0], remarks)
    return scoring.table([at for at, case in enumerate(cases) if case.key not in references.errors])


def _is_built_in(method: Method) -> bool:
    """Ours can outline several photos at once. Someone else's function or model may not."""
    return getattr(method.function, "__module__", "").startswith("segmentation.methods")


def _photos_of(cases: Sequence[Known], photos: Sequence[Planned]) -> dict[Known, Planned]:
    index: CaseIndex[Planned] = CaseIndex()
    for photo in photos:
        index.add(photo.file.name, photo)
    matches = zip(cases, index.match([case.key.file.name for case in cases], "reference"), strict=True)
    return {case: match.case for case, match in matches if match and not (match.doubt or match.rivals)}


def _apply_tables(
    tables: Sequence[File], cases: list[Known], attributes: list[dict[str, str]], reading: Reading, remarks: Remarks
) -> None:
    if not tables:
        return
    from segmentation.io.tables import NotATable, match_rows, read_table

    index, held = index_of(cases), dict(zip(cases, attributes, strict=True))
    for table in tables:
        try:
            records = list(read_table(table.entry.read(), reading.encoding))
        except InputError as error:
            if not isinstance(error, NotATable):
                remarks.problems.append(f"{table.entry.path}: {error}")
            continue
        matches = zip(records, match_rows(records, table.name, index, [each.name for each in tables]), strict=True)
        used = [
            (record, match.case) for record, match in matches if match and not match.rivals and accepted(match, reading)
        ]
        for record, case in reversed(used):  # Of two rows for one case, the first stands.
            held[case].update((attribute_key(key), value) for key, value in record.attributes.items())
        remarks.notes.append(f"{table.entry.path}: {len(used):,} of {len(records):,} rows were used.")


class _Scoring:
    """The arrays of a table of scores, filled by several threads. Decoding and measuring both let go of the GIL."""

    def __init__(
        self, references: MaskSet, cases: list[Known], rows: list[_Row], photos: Mapping[Known, Planned]
    ) -> None:
        self.references, self.cases, self.rows, self.photos = references, cases, rows, photos
        shape = len(rows), len(cases)
        self.measured = np.full((*shape, len(MEASURED)), np.nan)
        self.numbers = {key: np.full(shape, np.nan) for key in ("seconds", "confidence")}
        self.flags = {key: np.zeros(shape, bool) for key in ("failed", "empty", "missing", "fitted")}
        self.errors: dict[tuple[int, int], str] = {}
        self.attributes = [
            (photos.get(case) or case.key).file.name.place.attributes | case.key.file.name.place.attributes
            for case in cases
        ]

    def fill(self, places: Sequence[int], workers: int | None, progress: Progress) -> None:
        workers = workers or min(MOST_WORKERS, os.process_cpu_count() or 1)
        with ThreadPoolExecutor(workers) as pool:
            for _ in zip(progress(places), pool.map(self._score, places, buffersize=2 * workers), strict=True):
                pass

    def _score(self, at: int) -> None:
        case, photo, size, identities, problem = self.cases[at], None, None, set[str](), NO_PHOTO
        if case in self.photos:
            try:
                content = content_of(self.photos[case])
                photo = read_photo(BytesIO(content))
                size = None if is_dicom(content) else upright_size(content)
                identities = self._look_at(at, photo, content)
            except InputError as error:
                problem = f"The photo cannot be read: {error}"
        if (truth := self.references.read(case.key, *size or ())) is None:
            return
        for number, row in enumerate(self.rows):
            cell, mask = (number, at), None
            if row.masks and case in row.paired:
                mask = row.masks.read(row.paired[case], (truth.shape[0], truth.shape[1]))
            elif row.method and photo:
                mask = self._predict(row, photo, cell)
                self.flags["fitted"][cell] = not identities.isdisjoint(row.method.fitted_on)
            else:
                self.flags["missing"][cell], self.errors[cell] = True, problem if row.method else NO_PREDICTION
            self.flags["empty"][cell] = mask is not None and not mask.any()
            self.measured[cell] = tuple(map(measure(truth, mask).get, MEASURED))

    def _look_at(self, at: int, photo: Photo, content: bytes) -> set[str]:
        """Measure a photo's attributes, and return all that a method's `fitted_on` may call it."""
        from segmentation.audit.known_photos import isic_identities
        from segmentation.audit.spectra import miniature
        from segmentation.lesions.appearance import measure_appearance

        self.attributes[at] = measure_appearance(read_thumbnail(BytesIO(content)).pixels) | self.attributes[at]
        if not any(row.method and row.method.fitted_on for row in self.rows):
            return set()
        name = self.cases[at].case
        return {
            name.rpartition("/")[2],
            hashlib.sha256(content).hexdigest(),
            *isic_identities(name, miniature(photo.pixels)),
        }

    def _predict(self, row: _Row, photo: Photo, cell: tuple[int, int]) -> Mask | None:
        from segmentation.segmenting import apply_method

        assert row.method
        try:
            with row.lock:
                began = time.perf_counter()
                found = apply_method(photo, row.method, row.method.defaults)
                self.numbers["seconds"][cell] = time.perf_counter() - began
        except Exception as error:  # A method may be anyone's, and one photo must not cost the rest.
            self.flags["failed"][cell] = True
            self.errors[cell] = str(error) if isinstance(error, InputError) else repr(error)
            return None
        self.numbers["confidence"][cell] = np.nan if found.confidence is None else found.confidence
        return found.mask

    def table(self, kept: list[int]) -> Scores:
        places, grouped = {at: place for place, at in enumerate(kept)}, dict[str, dict[int, str]]()
        for number, row in enumerate(self.rows):
            grouped.setdefault(row.name, {})[number] = row.replicate
        measured = self.measured if len(kept) == len(self.cases) else self.measured[:, kept]
        columns = {
            **measured_columns(measured),
            **{key: each[:, kept] for key, each in (*self.numbers.items(), *self.flags.items())},
            **attribute_columns([self.attributes[at] for at in kept]),
            **dict.fromkeys(("derived", "corrected"), np.zeros(len(kept), bool)),
            "scored": np.ones((len(self.rows), len(kept)), bool),
            "errors": sorted((row, places[at], text) for (row, at), text in self.errors.items() if at in places),
            "names": [self.cases[at].case for at in kept],
            "sources": [""] * len(kept),
            "count": len(kept),
        }
        return Scores(Contender.listed(grouped), columns)

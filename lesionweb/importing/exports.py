"""Take an export's cases back, by its own records, which say exactly what names and folders could only suggest."""

import hashlib
import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from io import BytesIO

import numpy as np

from lesionweb.datasets.cases.filters import attribute_key
from lesionweb.datasets.cases.photos import case_of_picture
from lesionweb.datasets.cases.records import RECORDS, CaseRecord, DatasetRecord, read_records
from lesionweb.datasets.models import Case, Confirmation, Dataset, Import, ImportItem, Reference, Tag
from lesionweb.datasets.references.raters import compare_raters
from lesionweb.jobs.turns import Turn
from lesionweb.storage.files import Damaged, mend
from segmentation.arrays import Mask
from segmentation.errors import InputError
from segmentation.io.entries import Declared, Entry, printable
from segmentation.io.limits import MB
from segmentation.io.masks import align_mask, read_mask
from segmentation.io.metadata import strip_metadata
from segmentation.io.pictures import read_thumbnail
from segmentation.io.questions import Question

type Read = Callable[[str], bytes]

State = ImportItem.State

BUNDLED = Declared("passed", reason="An exported case.")
"""Marks one case's record and files, zipped, so that they can wait for an answer together. The plan leaves it alone."""
OWN_TABLES = ("metadata.csv", "provenance.csv")
RECORD_IS_USED = "The export's own record of its cases is used; import this table on its own to apply changes to it."


def bundle_exports(entries: list[Entry]) -> list[Entry]:
    """Replace the files of each exported case with one entry."""
    indexes = [entry for entry in entries if f"/{entry.path}".endswith(f"/{RECORDS}")]
    by_path = {entry.path: entry for entry in entries} if indexes else {}
    bundles, taken = [], set[str]()
    for index in indexes:
        root = index.path.removesuffix(RECORDS)
        try:
            records = list(read_records(BytesIO(index.read())))
        except InputError as error:
            # Without its records, a mask that began as a method's output would pass for an independent one.
            raise InputError(f"{index.path}: {error}") from error
        for record in records:
            files = {path: by_path[key] for path in record.paths if (key := printable(root + path)) in by_path}
            path = root + (record.photo or record.mask or f"{RECORDS}: {record.name}")
            size = sum(entry.size for entry in files.values()) + len(record.model_dump_json().encode()) + MB
            bundles.append(Entry.of(path, partial(_bundle, record, files), BUNDLED, size))
            taken.update(entry.path for entry in files.values())
        tables = [by_path[root + name] for name in OWN_TABLES if root + name in by_path]
        bundles += [replace(table, declared=Declared("passed", reason=RECORD_IS_USED)) for table in tables]
        taken.update(entry.path for entry in (index, *tables))
    return bundles + [entry for entry in entries if entry.path not in taken]


def _bundle(record: CaseRecord, files: dict[str, Entry]) -> bytes:
    with zipfile.ZipFile(content := BytesIO(), "w") as bundle:
        bundle.writestr(zipfile.ZipInfo(RECORDS), record.model_dump_json())
        for path, entry in files.items():
            bundle.writestr(zipfile.ZipInfo(f"files/{path}"), entry.read())
    return content.getvalue()


def _unbundle(content: bytes) -> tuple[CaseRecord, Read]:
    bundle = zipfile.ZipFile(BytesIO(content))

    def read(path: str) -> bytes:
        try:
            return bundle.read(f"files/{path}")
        except KeyError:
            raise InputError(f"{printable(path)} is missing from the export.") from None

    return CaseRecord.model_validate_json(bundle.read(RECORDS)), read


def take_back(turn: Turn, item: ImportItem, content: bytes, intake: Import) -> None:
    """Make the case of a record, or add to it what it lacks. Newer work stands, and a conflict is a question.

    Revisions keep their rater's name, but no file can make them the work of an account here.
    """
    record, read = _unbundle(content)
    dataset, answer = intake.dataset, item.answers.get("conflict")
    known = dataset.cases.filter(name=record.name).select_related("reference").first()
    if known:
        _check_photo(known, record, read)
    case = known or _new_case(dataset, record, read, item)
    held = list(case.references.order_by("pk")) if known else []
    revisions = _revisions(case, record, read, held)
    exported = None if record.in_force is None else revisions[record.in_force]
    changed = exported and _changed_outside(case, record, read, exported, [*held, exported])
    ours, theirs = case.reference, changed or exported
    is_new = bool(theirs and not theirs.pk)
    # Theirs follows from ours if the export has ours in its history, and had not gone past it before a tool changed it.
    follows = not ours or (ours == exported or (exported and not exported.pk and ours in revisions))
    remarks = known and not (set(record.tags) <= {tag.text for tag in case.tags.all()} and record.notes in case.notes)
    met_before = any(each.pk for each in revisions) or bool(known and (case.notes or case.tags.exists()))
    if known and is_new and not answer and (not follows or (remarks and met_before)):
        item.case, item.outline = known, theirs.outline if theirs else []
        what = "tags or notes that the case has not, or no longer" if follows else "another correction than the case"
        raise Question("conflict", f"The export of {record.name} has {what}. Whose work stands?")
    if is_new and not follows and answer == "keep":
        revisions, changed, is_new = [], None, False
    with turn.saving():
        if not dataset.cases.exists():
            _adopt_details(dataset, record.dataset)
        if known and (case := Case.objects.select_for_update().get(pk=known.pk)).reference != ours:
            raise InputError("Someone corrected this case while the export was read; import it again.")
        item.changes = {"made": not known, "before": case.reference_id}
        _add_details(case, record, dataset, remarks=not met_before or answer == "replace")
        item.changes |= {
            "references": _save(case, record, revisions, changed, intake),
            "remarks": [record.notes, record.tags],
        }
        if is_new:
            Case.objects.filter(pk=case.pk).update(reference=theirs)
        item.case, item.reference_id = case, theirs.pk if is_new and theirs else case.reference_id
        item.state = State.IMPORTED if not known or item.changes["references"] else State.UNCHANGED
        outdated = known and (
            (theirs and not is_new and theirs != ours) or (remarks and met_before and answer != "replace")
        )
        item.reason = "The dataset has newer work on this case, which stands." if outdated else ""
        ImportItem.objects.filter(pk=item.pk).update(
            state=item.state, case=case, changes=item.changes, orientation=item.orientation
        )
    compare_raters(case)


def _check_photo(case: Case, record: CaseRecord, read: Read) -> None:
    """Refuse the record of another photo. The original mends a damaged one."""
    try:
        stored = case.read_photo()
    except Damaged:
        stored = read(record.photo) if record.photo else b""
        if hashlib.sha256(stored).hexdigest() == case.sha256:
            mend(case.photo, stored)
        else:
            stored = b""
    if not record.describes(case.sha256) and not (
        stored and record.describes(hashlib.sha256(strip_metadata(stored)).hexdigest())
    ):
        raise InputError(f"This dataset has another photo called {record.name!r}.")


def _new_case(dataset: Dataset, record: CaseRecord, read: Read, item: ImportItem) -> Case:
    if not record.photo:
        raise InputError(f"The export was made without photos, and this dataset has none called {record.name!r}.")
    content = read(record.photo)
    if not record.describes(hashlib.sha256(content).hexdigest()):
        raise InputError(f"{record.photo} has changed since the export, so its masks may no longer fit it.")
    picture = read_thumbnail(BytesIO(content))
    item.orientation = picture.orientation
    attributes = {attribute_key(key): value for key, value in record.attributes.items()}
    return case_of_picture(dataset, record.name, content, record.photo, picture, attributes)


def _revisions(case: Case, record: CaseRecord, read: Read, held: list[Reference]) -> list[Reference]:
    """Return the record's revisions: the case's own rows where it has them, and otherwise new ones, unsaved."""
    by_identity = {(each.created_at, each.rater, each.origin): each for each in held}
    revisions: list[Reference] = []
    for each in record.revisions:
        row = by_identity.get((each.created_at, each.rater, each.origin))
        if not row or not _is_sound(row):
            mask = _mask_of(case, read(each.mask))
            if row:
                row.mend(mask)
            # Two datasets that were imported from the same files have the same first masks, from different times.
            imported = (old for old in held if old.origin == each.origin == "imported" and old.rater == each.rater)
            row = row or next((old for old in imported if old not in revisions and _holds(old, mask)), None)
            parent = None if each.parent is None else revisions[each.parent]
            row = row or Reference.from_mask(
                mask, parent=parent, **each.model_dump(include={"rater", "origin", "derived_from"})
            )
        revisions.append(row)
    return revisions


def _is_sound(reference: Reference) -> bool:
    try:
        reference.read_bytes()
    except Damaged:
        return False
    return True


def _holds(reference: Reference, mask: Mask) -> bool:
    return reference.area == np.count_nonzero(mask) and np.array_equal(reference.read(), mask)


def _mask_of(case: Case, content: bytes) -> Mask:
    try:
        return align_mask(read_mask(BytesIO(content)), (case.height, case.width), 1)
    except Question as question:
        raise InputError(f"{question} An export's masks are black and white; import this one on its own.") from None


def _changed_outside(
    case: Case, record: CaseRecord, read: Read, exported: Reference, held: list[Reference]
) -> Reference | None:
    """Return a revision, unsaved, if another program has changed the exported mask into one that is not `held`."""
    if not record.mask or (content := read(record.mask)) == read(record.revisions[record.in_force or 0].mask):
        return None
    mask = _mask_of(case, content)
    if any(_holds(each, mask) for each in held):
        return None
    origin = Reference.Origin.IMPORTED
    return Reference.from_mask(mask, parent=exported, origin=origin, derived_from=exported.derived_from)


def _save(
    case: Case, record: CaseRecord, revisions: list[Reference], changed: Reference | None, intake: Import
) -> list[int]:
    """Store the revisions that are new, and return their ids."""
    new: list[int] = []
    for row, each in zip(revisions, record.revisions, strict=False):
        if not row.pk:
            row.case = case
            row.save()
            Reference.objects.filter(pk=row.pk).update(created_at=each.created_at)
            new.append(row.pk)
        if each.confirmed:
            Confirmation.objects.get_or_create(reference=row)
    if changed:
        changed.case, changed.author = case, intake.created_by
        changed.save()
        new.append(changed.pk)
    return new


def _adopt_details(dataset: Dataset, details: DatasetRecord) -> None:
    for field, value in details:
        setattr(dataset, field, getattr(dataset, field) or value)
    dataset.save(update_fields=list(DatasetRecord.model_fields))


def _add_details(case: Case, record: CaseRecord, dataset: Dataset, *, remarks: bool) -> None:
    """What a case already has stands."""
    inherited = record.dataset.mm_per_pixel if record.dataset.mm_per_pixel != dataset.mm_per_pixel else None
    case.mm_per_pixel = case.mm_per_pixel or record.mm_per_pixel or inherited
    case.attributes = {attribute_key(key): value for key, value in record.attributes.items()} | case.attributes
    if remarks and record.notes not in case.notes:
        case.notes = record.notes if case.notes in record.notes else f"{case.notes}\n\n{record.notes}"
    case.save()
    if remarks:
        Tag.objects.bulk_create((Tag(case=case, text=text) for text in record.tags), ignore_conflicts=True)

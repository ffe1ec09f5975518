"""The record that an export keeps of each case, from which an import makes the same case again."""

import hashlib
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import IO, Annotated, Literal, Self

import numpy as np
from django.db import transaction
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError, model_validator

from lesionweb.accounts.models import User
from lesionweb.datasets.cases import new_case
from lesionweb.datasets.filters import attribute_key
from lesionweb.datasets.models import Case, Confirmation, Dataset, Reference, Tag
from lesionweb.datasets.raters import compare_raters
from segmentation.arrays import Mask
from segmentation.errors import InputError
from segmentation.io.masks import align_mask, read_mask
from segmentation.io.metadata import strip_metadata

RECORDS = ".lesionweb/cases.jsonl"
LONGEST_RECORD = 8 << 20

Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Label = Annotated[Text, Field(max_length=200)]
Scale = Annotated[float, Field(gt=0, allow_inf_nan=False)]
type Read = Callable[[str], bytes]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True)


class DatasetRecord(_Record):
    source: Annotated[Text, Field(max_length=500)]
    licence: Label
    mm_per_pixel: Scale | None
    synthetic: bool


class RevisionRecord(_Record):
    mask: Text
    rater: Label
    origin: Reference.Origin
    derived_from: Label
    created_at: AwareDatetime
    parent: int | None
    """Its place among the case's revisions."""
    confirmed: bool


class CaseRecord(_Record):
    """Paths are relative to the export's root."""

    format: Literal[1] = 1
    dataset: DatasetRecord
    name: Annotated[Text, Field(min_length=1, max_length=500)]
    photo: Text | None
    sha256: Text
    stripped_sha256: Text = ""
    """Of the photo without its metadata, which is how it leaves the site unless an owner asks for the original."""
    mask: Text | None
    """The copy of the reference in force that other programs read, and may have changed."""
    attributes: dict[Text, Text]
    tags: list[Annotated[Text, Field(max_length=100)]]
    notes: Text
    mm_per_pixel: Scale | None
    revisions: list[RevisionRecord]
    in_force: int | None

    def describes(self, sha256: str) -> bool:
        return sha256 in (self.sha256, self.stripped_sha256)

    @property
    def paths(self) -> list[str]:
        return [path for path in (self.photo, self.mask, *(each.mask for each in self.revisions)) if path]

    @model_validator(mode="after")
    def _points_backwards(self) -> Self:
        pointers = [*(each.parent for each in self.revisions), self.in_force]
        if any(pointer is not None and not 0 <= pointer < place for place, pointer in enumerate(pointers)):
            raise ValueError("it names a revision that is not there")
        return self


def read_records(file: IO[bytes]) -> Iterator[CaseRecord]:
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_RECORD), b""), 1):
        try:
            yield CaseRecord.model_validate_json(line)
        except ValidationError as error:
            cause = error.errors()[0]
            where = ".".join(map(str, cause["loc"])) or "the record"
            raise InputError(f"Line {number} of {RECORDS} is damaged, at {where}: {cause['msg']}.") from error


def restore_case(*, dataset: Dataset, record: CaseRecord, read: Read, user: User | None = None) -> tuple[Case, bool]:
    """Make the case of a record, or add to it what it lacks. Return it, and whether it is new.

    Revisions keep their rater's name, but no file can make them the work of an account here.
    """
    known = dataset.cases.filter(name=record.name).first()
    if known and not record.describes(known.sha256) and not record.describes(_stripped_sha256(known)):
        raise InputError(f"This dataset has another photo called {record.name!r}.")
    case = known or _new_case(dataset, record, read)
    held = list(case.references.defer("outline")) if known else []
    by_identity = {(each.created_at, each.rater, each.origin): each for each in held}
    revisions: list[Reference] = []
    for each in record.revisions:
        revisions.append(
            by_identity.get((each.created_at, each.rater, each.origin))
            or Reference.from_mask(
                _mask_of(case, read(each.mask)),
                parent=None if each.parent is None else revisions[each.parent],
                **each.model_dump(include={"rater", "origin", "derived_from"}),
            )
        )
    in_force = None if record.in_force is None else revisions[record.in_force]
    changed = in_force and _changed_outside(case, record, read, in_force, [*held, in_force])
    # An old export must not undo the corrections that were made since.
    newest = changed or (in_force if in_force and not in_force.pk else None)

    with transaction.atomic():
        if not dataset.cases.exists():
            _adopt_details(dataset, record.dataset)
        if known:
            case = Case.objects.select_for_update().get(pk=known.pk)
        _add_details(case, record, dataset)
        for row, each in zip(revisions, record.revisions, strict=True):
            if not row.pk:
                row.case = case
                row.save()
                Reference.objects.filter(pk=row.pk).update(created_at=each.created_at)
            if each.confirmed:
                Confirmation.objects.get_or_create(reference=row)
        if changed:
            changed.case, changed.author = case, user
            changed.save()
        if newest:
            case.reference = newest
            case.save(update_fields=["reference"])
    compare_raters(case)
    return case, not known


def _stripped_sha256(case: Case) -> str:
    with case.photo.storage.open(case.photo.name) as file:
        return hashlib.sha256(strip_metadata(file.read())).hexdigest()


def _new_case(dataset: Dataset, record: CaseRecord, read: Read) -> Case:
    if not record.photo:
        raise InputError(f"The export was made without photos, and this dataset has none called {record.name!r}.")
    content = read(record.photo)
    if not record.describes(hashlib.sha256(content).hexdigest()):
        raise InputError(f"{record.photo} has changed since the export, so its masks may no longer fit it.")
    return new_case(dataset=dataset, name=record.name, content=content, filename=record.photo, attributes={})


def _mask_of(case: Case, content: bytes) -> Mask:
    return align_mask(read_mask(BytesIO(content)), (case.height, case.width), 1)


def _changed_outside(
    case: Case, record: CaseRecord, read: Read, exported: Reference, held: list[Reference]
) -> Reference | None:
    """Return a revision, unsaved, if another program has changed the exported mask into one that is not `held`."""
    if not record.mask or (content := read(record.mask)) == read(record.revisions[record.in_force or 0].mask):
        return None
    mask = _mask_of(case, content)
    if any(each.area == np.count_nonzero(mask) and np.array_equal(each.read(), mask) for each in held):
        return None
    origin = Reference.Origin.IMPORTED
    return Reference.from_mask(mask, parent=exported, origin=origin, derived_from=exported.derived_from)


def _adopt_details(dataset: Dataset, details: DatasetRecord) -> None:
    for field, value in details:
        setattr(dataset, field, getattr(dataset, field) or value)
    dataset.save(update_fields=list(DatasetRecord.model_fields))


def _add_details(case: Case, record: CaseRecord, dataset: Dataset) -> None:
    """What a case already has stands."""
    inherited = record.dataset.mm_per_pixel if record.dataset.mm_per_pixel != dataset.mm_per_pixel else None
    case.mm_per_pixel = case.mm_per_pixel or record.mm_per_pixel or inherited
    case.attributes = {attribute_key(key): value for key, value in record.attributes.items()} | case.attributes
    if record.notes not in case.notes:
        case.notes = record.notes if case.notes in record.notes else f"{case.notes}\n\n{record.notes}"
    case.save()
    Tag.objects.bulk_create((Tag(case=case, text=text) for text in record.tags), ignore_conflicts=True)

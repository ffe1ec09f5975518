"""A dataset as a zip in the ISIC layout, with a record from which an import makes the same dataset."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from django.db.models import Prefetch
from django.db.models.fields.files import FieldFile

from lesionweb.datasets.exchange import RECORDS, CaseRecord, DatasetRecord, RevisionRecord
from lesionweb.datasets.filters import CaseFilter
from lesionweb.datasets.models import Case, Dataset, Reference
from lesionweb.datasets.responses import zip_stream
from segmentation.io.metadata import strip_metadata
from segmentation.spreadsheets import csv_bytes

PROVENANCE = ("image_id", "case", "origin", "rater", "author", "saved_at", "derived_from", "confirmed_by", "revisions")
ANNOTATIONS = ("tags", "notes", "mm_per_pixel")


def export_dataset(dataset: Dataset, case_filter: CaseFilter, *, photos: bool, originals: bool) -> Iterator[bytes]:
    return zip_stream(_files(dataset, case_filter, photos, originals))


def _files(dataset: Dataset, case_filter: CaseFilter, photos: bool, originals: bool) -> Iterator[tuple[str, bytes]]:
    history = Reference.objects.select_related("author", "confirmation__user").defer("outline").order_by("pk")
    cases = case_filter.apply(dataset.cases.prefetch_related("tags", Prefetch("references", history)))
    stems: set[str] = set()
    records, attributes, provenance = [], [], []
    for case in cases.order_by("name").iterator(500):
        stem, revisions = _stem(case.name, stems), list(case.references.all())
        stripped = strip_metadata(original := _content(case.photo))
        record = _record(case, stem, revisions, photos, stripped)
        reference = None if record.in_force is None else revisions[record.in_force]
        if record.photo:
            yield record.photo, original if originals else stripped
        for revision, entry in zip(revisions, record.revisions, strict=True):
            yield entry.mask, (content := _content(revision.mask))
            if record.mask and revision is reference:
                yield record.mask, content
        records.append(record.model_dump_json().encode() + b"\n")
        attributes.append((stem, case.attributes))
        annotations = [", ".join(record.tags), case.notes, case.mm_per_pixel or dataset.mm_per_pixel]
        provenance.append([stem, case.name, *_provenance(reference), len(revisions), *annotations])
    keys = sorted({key for _, values in attributes for key in values})
    header = ["image_id", *(f"original_{key}" if key == "image_id" else key for key in keys)]
    yield "metadata.csv", csv_bytes(header, ([stem, *map(values.get, keys)] for stem, values in attributes))
    yield "provenance.csv", csv_bytes([*PROVENANCE, *ANNOTATIONS], provenance)
    yield RECORDS, b"".join(records)


def _stem(name: str, taken: set[str]) -> str:
    """Return a file name that every system can hold, and add it to those `taken`."""
    base = stem = re.sub(r"^\.|[^\w.()\- ]", "_", name).encode()[:180].decode(errors="ignore")
    number = 1
    while stem.casefold() in taken:
        stem = f"{base}-{(number := number + 1)}"
    taken.add(stem.casefold())
    return stem


def _record(case: Case, stem: str, revisions: list[Reference], photos: bool, stripped: bytes) -> CaseRecord:
    places: dict[int | None, int] = {each.pk: place for place, each in enumerate(revisions)}
    return CaseRecord(
        dataset=DatasetRecord.model_validate(case.dataset),
        name=case.name,
        photo=f"images/{stem}{PurePosixPath(case.photo.name).suffix}" if photos else None,
        sha256=case.sha256,
        stripped_sha256=hashlib.sha256(stripped).hexdigest(),
        mask=f"masks/{stem}_segmentation.png" if case.reference_id else None,
        attributes={key: str(value) for key, value in case.attributes.items()},
        tags=sorted(tag.text for tag in case.tags.all()),
        notes=case.notes,
        mm_per_pixel=case.mm_per_pixel,
        revisions=[
            RevisionRecord(
                mask=f".lesionweb/revisions/{stem}.{place + 1}.png",
                rater=each.rater,
                origin=Reference.Origin(each.origin),
                derived_from=each.derived_from,
                created_at=each.created_at,
                parent=places.get(each.parent_id),
                confirmed=hasattr(each, "confirmation"),
            )
            for place, each in enumerate(revisions)
        ],
        in_force=places.get(case.reference_id),
    )


def _provenance(reference: Reference | None) -> list[object]:
    if not reference:
        return [None] * 6
    confirmation = getattr(reference, "confirmation", None)
    return [
        reference.origin,
        reference.rater,
        reference.author and reference.author.username,
        reference.created_at.isoformat(timespec="seconds"),
        reference.derived_from,
        confirmation and (confirmation.user.username if confirmation.user else "unknown"),
    ]


def _content(file: FieldFile) -> bytes:
    with file.storage.open(str(file)) as opened:
        return bytes(opened.read())

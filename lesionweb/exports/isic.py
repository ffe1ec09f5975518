"""The ISIC layout, with a record from which an import makes the same dataset."""

import hashlib
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath

from django.db.models import Prefetch, prefetch_related_objects

from lesionweb.datasets.cases.records import RECORDS, CaseRecord, DatasetRecord, RevisionRecord
from lesionweb.datasets.models import Case, Reference
from lesionweb.evaluation.models import Prediction
from lesionweb.exports.cases import Cases, Chosen
from lesionweb.exports.choices import Export
from segmentation.errors import InputError
from segmentation.formats.photos import Takes, photo_for
from segmentation.formats.writing import Files, Spool, Table

PROVENANCE = ("image_id", "case", "origin", "rater", "author", "saved_at", "derived_from", "confirmed_by", "revisions")
ANNOTATIONS = ("tags", "notes", "mm_per_pixel")


def isic_files(cases: Cases) -> Files:
    with Spool() as records, Table("image_id") as metadata, Table(*PROVENANCE, *ANNOTATIONS) as provenance:
        for chosen, record, files in cases.read(partial(_read, cases.export), _fetch_histories):
            yield from files.items()
            records.write(record.model_dump_json().encode() + b"\n")
            metadata.add([chosen.stem], chosen.attributes)
            scale = record.mm_per_pixel or record.dataset.mm_per_pixel
            details = [len(record.revisions), ", ".join(record.tags), record.notes, scale]
            provenance.add([chosen.stem, record.name, *_provenance(chosen, record), *details])
        yield "metadata.csv", metadata.as_csv()
        yield "provenance.csv", provenance.as_csv()
        yield RECORDS, records.between()


def _fetch_histories(batch: list[Chosen]) -> None:
    history = Reference.objects.select_related("author", "confirmation__user").defer("outline").order_by("pk")
    prefetch_related_objects([each.case for each in batch], "tags", Prefetch("references", history))


def _read(export: Export, chosen: Chosen) -> tuple[Chosen, CaseRecord, dict[str, bytes]]:
    case, stem = chosen.case, chosen.stem
    photo, suffix, stripped_sha256 = _photo(export, case)
    history: list[Reference | Prediction] = list(case.references.all())
    if export.configuration:
        history = [chosen.mask] if chosen.mask else []
    places: dict[int | None, int] = {each.pk: place for place, each in enumerate(history)}
    record = CaseRecord(
        dataset=DatasetRecord.model_validate(export.dataset),
        name=case.name,
        photo=f"images/{stem}{suffix}" if photo else None,
        sha256=case.sha256,
        stripped_sha256=stripped_sha256,
        mask=f"masks/{stem}_segmentation.png" if chosen.mask else None,
        attributes=chosen.attributes,
        tags=sorted(tag.text for tag in case.tags.all()),
        notes=case.notes,
        mm_per_pixel=case.mm_per_pixel,
        revisions=[
            _revision(export, each, f".lesionweb/revisions/{stem}.{place + 1}.png", places)
            for place, each in enumerate(history)
        ],
        in_force=places.get(chosen.mask.pk) if chosen.mask else None,
    )
    files = {record.photo: photo} if record.photo else {}
    files |= {revision.mask: each.read_bytes() for revision, each in zip(record.revisions, history, strict=True)}
    if record.mask and record.in_force is not None:
        files[record.mask] = files[record.revisions[record.in_force].mask]
    return chosen, record, files


def _photo(export: Export, case: Case) -> tuple[bytes, str, str]:
    """Return the file to send, if any, its suffix, and the hash by which a stripped copy knows its case."""
    original, stripped, suffix = b"", b"", ""
    # Where the stripped photo is not what is sent, the case can do without its hash.
    with suppress(*() if export.photos == "stripped" else (InputError,)):
        stripped, suffix = photo_for(original := case.read_photo(), Takes.ANY)
    sha256 = hashlib.sha256(stripped).hexdigest() if stripped else ""
    if export.photos == "originals":
        return original or case.read_photo(), PurePosixPath(case.photo.name).suffix, sha256
    return (stripped if export.photos == "stripped" else b""), suffix, sha256


def _revision(export: Export, mask: Reference | Prediction, path: str, places: dict[int | None, int]) -> RevisionRecord:
    if isinstance(mask, Reference):
        return RevisionRecord(
            mask=path,
            rater=mask.rater,
            origin=Reference.Origin(mask.origin),
            derived_from=mask.derived_from,
            created_at=mask.created_at,
            parent=places.get(mask.parent_id),
            confirmed=hasattr(mask, "confirmation"),
        )
    assert export.configuration
    # Imported as references, a method's masks still say whose they are.
    return RevisionRecord(
        mask=path,
        rater="",
        origin=Reference.Origin.IMPORTED,
        derived_from=str(export.configuration)[:200],
        created_at=export.configuration.created_at,
        parent=None,
        confirmed=False,
    )


def _provenance(chosen: Chosen, record: CaseRecord) -> list[object]:
    if record.in_force is None:
        return [None] * 6
    revision = record.revisions[record.in_force]
    if isinstance(chosen.mask, Prediction):
        return ["method", None, None, None, revision.derived_from, None]
    reference = chosen.case.references.all()[record.in_force]
    confirmation = getattr(reference, "confirmation", None)
    return [
        reference.origin,
        reference.rater,
        reference.author and reference.author.username,
        reference.created_at.isoformat(timespec="seconds"),
        reference.derived_from,
        confirmation and (confirmation.user.username if confirmation.user else "unknown"),
    ]

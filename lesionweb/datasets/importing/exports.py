"""Take an export's cases from its own records, which say exactly what names and folders could only suggest."""

from collections.abc import Callable
from functools import lru_cache, partial
from io import BytesIO

from lesionweb.datasets.exchange import RECORDS, CaseRecord, read_records, restore_case
from lesionweb.datasets.importing.steps import State, set_aside
from lesionweb.datasets.models import Import, ImportItem, Reference
from segmentation.errors import InputError
from segmentation.io.decoding import exif_orientation, open_picture
from segmentation.io.entries import Entry, printable

type Task = tuple[str, Callable[[], list[ImportItem]]]
"""A path, and the work that gives its item, followed by any that are settled with it."""

OWN_TABLES = ("metadata.csv", "provenance.csv")
RECORD_IS_USED = "The export's own record of its cases is used; import this table on its own to apply changes to it."


def split_exports(intake: Import, entries: list[Entry]) -> tuple[list[Task], list[Entry]]:
    """Return the work for each exported case, and the files that no export accounts for."""
    indexes = [entry for entry in entries if f"/{entry.path}".endswith(f"/{RECORDS}") and not intake.method]
    by_path = {entry.path: entry for entry in entries} if indexes else {}
    tasks: list[Task] = []
    taken: set[str] = set()
    for index in indexes:
        root = index.path.removesuffix(RECORDS)
        try:
            records = list(read_records(BytesIO(index.read())))
        except InputError as error:
            # Without its records, a mask that began as a method's output would pass for an independent one.
            raise InputError(f"{index.path}: {error}") from error
        for record in records:
            paths = [printable(root + path) for path in (record.photo, record.mask) if path]
            paths = paths or [printable(f"{index.path}: {record.name}")]
            tasks.append((paths[0], partial(_restore, intake, record, paths, partial(_read, by_path, root))))
            taken.update(printable(root + path) for path in record.paths)
        for path in (root + name for name in OWN_TABLES if root + name in by_path):
            tasks.append((path, partial(_passed_over, intake, path)))
        taken.update([index.path, *(root + name for name in OWN_TABLES)])
    return tasks, [entry for entry in entries if entry.path not in taken]


def _read(by_path: dict[str, Entry], root: str, path: str) -> bytes:
    if entry := by_path.get(printable(root + path)):
        return entry.read()
    raise InputError(f"{printable(path)} is missing from the export.")


def _passed_over(intake: Import, path: str) -> list[ImportItem]:
    return [ImportItem(intake=intake, path=path, state=State.PASSED, reason=RECORD_IS_USED)]


def _restore(intake: Import, record: CaseRecord, paths: list[str], read: Callable[[str], bytes]) -> list[ImportItem]:
    items, read = [ImportItem(intake=intake, path=path) for path in paths], lru_cache(maxsize=3)(read)
    before = Reference.objects.filter(case__dataset=intake.dataset_id, case__name=record.name).count()
    try:
        case, created = restore_case(dataset=intake.dataset, record=record, read=read, user=intake.created_by)
    except InputError as error:
        for item in items:
            set_aside(item, error)
        return items
    for item in items:
        item.role, item.case, item.reference_id = ImportItem.Role.MASK, case, case.reference_id
        item.state = State.IMPORTED if case.references.count() > before else State.UNCHANGED
    if record.photo:
        photo = items[0]
        photo.role, photo.state = ImportItem.Role.PHOTO, State.IMPORTED if created else State.UNCHANGED
        photo.sha256, photo.width, photo.height = case.sha256, case.width, case.height
        with case.photo.storage.open(case.photo.name) as file, open_picture(file) as image:
            photo.orientation = exif_orientation(image)
    return items

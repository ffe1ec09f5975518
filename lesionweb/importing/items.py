"""An import's rows, and the files behind them."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import Q, QuerySet
from pydantic import TypeAdapter

from lesionweb.datasets.models import Import, ImportItem
from lesionweb.importing.exports import bundle_exports
from lesionweb.importing.parts import UploadedFiles
from lesionweb.storage.files import read_stored
from segmentation.errors import InputError
from segmentation.formats import expand
from segmentation.io.entries import Declared, Entry, open_entries
from segmentation.io.limits import MB, Limits
from segmentation.io.masks import check_start
from segmentation.io.questions import Question, Reading

Role, State, Step = ImportItem.Role, ImportItem.State, ImportItem.Step
PLACED = (State.IMPORTED, State.UNCHANGED)
"""The states of a file that is in the dataset."""

BATCH_SIZE = 200
OPEN = (State.PENDING, State.WAITING, State.ASKING)

DECLARED = TypeAdapter(Declared)
_GIVEN = ("id", "intake", "path")


@dataclass
class Source:
    """The files that an import was given, for as long as it has them."""

    entries: dict[str, Entry]
    uploaded: UploadedFiles

    def content(self, item: ImportItem) -> bytes:
        """Return an item's bytes: its own copy if it has had to wait, or else as they arrived."""
        if item.file:
            return read_stored(item.file)
        if item.intake_id != self.uploaded.intake.pk or item.path not in self.entries:
            raise InputError("The file is no longer there; import it again.")
        entry = self.entries[item.path]
        try:
            if item.role == Role.TABLE:
                Limits.current().check_table(entry.size)
            return entry.read(_check_table_start if item.role == Role.TABLE else check_start)
        finally:
            self.uploaded.raise_failure()


@contextmanager
def open_source(intake: Import) -> Iterator[Source]:
    with ExitStack() as stack:
        source = Source({}, UploadedFiles(intake))
        if intake.stage == Import.Stage.READING:
            listed = stack.enter_context(open_entries(intake.paths)) if intake.paths else source.uploaded.entries(stack)
            try:
                entries = list(listed) if intake.method else bundle_exports(list(listed))
                for entry in expand(entries, predicted=bool(intake.method)):
                    while entry.path in source.entries:
                        entry = replace(entry, path=f"{entry.path} (again)", problem="The archive has this path twice.")
                    source.entries[entry.path] = entry
            finally:
                source.uploaded.raise_failure()
        yield source


def _check_table_start(head: bytes) -> None:
    if head and not head.strip(b"\0"):
        raise InputError("The file holds zeros, not a table.")


def stored_entry(item: ImportItem) -> Entry:
    """List an item again. A mask stays one, whatever has arrived beside it, unless that is the question."""
    declared = DECLARED.validate_python(item.declared) if item.declared else None
    if item.state == State.REFUSED:
        return Entry(item.path, problem=item.reason, declared=declared or Declared("photo"))
    if not declared and item.role == Role.MASK and item.topic != "role":
        declared = Declared("mask")
    return Entry.of(
        item.path, partial(read_stored, item.file), declared, int(min(Limits.current().max_file_mb, 1e9) * MB)
    )


def reading_of(item: ImportItem) -> Reading:
    return Reading.of(item.answers)


def in_hand(intake: Import) -> QuerySet[ImportItem]:
    """The items that an import's job works on: its own, and what earlier imports left waiting for photos."""
    earlier = intake.dataset.imports.filter(stage=Import.Stage.DONE, method="")
    own = Q(intake=intake)
    return ImportItem.objects.filter(own if intake.method else own | Q(intake__in=earlier)).order_by("pk")


def settle(item: ImportItem, state: str, reason: str = "") -> None:
    item.state, item.reason, item.topic, item.group, item.options = state, reason, "", "", []


def set_aside(item: ImportItem, error: InputError, group: str = "") -> None:
    """Mark an item as refused, or as waiting for an answer. The items of a `group` share one question."""
    settle(item, State.REFUSED, str(error).replace("\0", "")[:1000])
    if isinstance(error, Question):
        item.state, item.topic, item.options = State.ASKING, error.topic, list(error.options)
        of_set = item.series if error.topic in ("second_mask", "lesion") else ""
        item.group = (group or of_set or (",".join(error.options) if error.topic == "labels" else ""))[-200:]


def save_items(items: Iterable[ImportItem]) -> None:
    """Store items, inside `Turn.saving`. The bytes of those that are settled are let go."""
    items = list(items)
    for item in items:
        item.worker_id, item.tries = None, 0
        if item.file and item.state not in OPEN:
            _let_go(item, "file")
        if item.draft and item.state != State.PENDING:
            _let_go(item, "draft")
    _update([item for item in items if item.pk])
    ImportItem.objects.bulk_create([item for item in items if not item.pk])


def _update(items: list[ImportItem]) -> None:
    """Each row is written three times in an import, and the ORM's bulk updates would take a fifth of its time."""
    database = connections[DEFAULT_DB_ALIAS]
    fields: list[Any] = [field for field in ImportItem._meta.concrete_fields if field.name not in _GIVEN]
    columns = ", ".join(f"{database.ops.quote_name(field.column)} = %s" for field in fields)
    rows = [[*(f.get_db_prep_save(getattr(item, f.attname), database) for f in fields), item.pk] for item in items]
    with database.cursor() as cursor:
        cursor.executemany(f"UPDATE {ImportItem._meta.db_table} SET {columns} WHERE id = %s", rows)


def _let_go(item: ImportItem, field: str) -> None:
    transaction.on_commit(partial(default_storage.delete, getattr(item, field).name), robust=True)
    setattr(item, field, "")


def take_draft(item: ImportItem) -> dict[str, Any]:
    """Hand the mask that an item was decoded to over to a reference or a prediction."""
    fields = {name: getattr(item, name) for name in ("width", "height", "area", "outline")} | {"mask": item.draft.name}
    item.draft = ""
    return fields

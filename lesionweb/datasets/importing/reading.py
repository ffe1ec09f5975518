"""The first stage: read each file once, find out what it is, and store it as an item."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from io import BufferedReader, BytesIO
from itertools import batched, chain

from lesionweb.datasets.cases import store_photo
from lesionweb.datasets.deletion import delete_with_files
from lesionweb.datasets.files import store
from lesionweb.datasets.importing.answers import reading_of
from lesionweb.datasets.importing.exports import Task, split_exports
from lesionweb.datasets.importing.parts import UploadedFiles
from lesionweb.datasets.importing.sets import questions_about_sets
from lesionweb.datasets.importing.steps import (
    BATCH_SIZE,
    State,
    Steps,
    save_outcomes,
    saving,
    set_aside,
    timed_batches,
)
from lesionweb.datasets.models import Import, ImportItem
from lesionweb.jobs.models import MAX_TRIES, SUSPECT_TRIES
from segmentation.errors import InputError
from segmentation.io.entries import Entry, open_entries
from segmentation.io.limits import Limits
from segmentation.io.masks import check_start, looks_inverted, read_mask
from segmentation.io.names import Name, parse_name
from segmentation.io.pictures import read_picture
from segmentation.io.questions import Question
from segmentation.io.tables import NotATable, read_table
from segmentation.photo import BASE_SIDE

Role = ImportItem.Role


def read_files(intake: Import) -> Steps:
    with ExitStack() as stack:
        uploaded = UploadedFiles(intake)
        entries = list(stack.enter_context(open_entries(intake.paths)) if intake.paths else uploaded.entries(stack))
        Import.objects.filter(pk=intake.pk).update(total_count=len(entries))
        try:
            tasks, entries = split_exports(intake, entries)
        finally:
            uploaded.raise_failure()
        items = _do_what_is_left(intake, chain(tasks, ((each.path, partial(_read, intake, each)) for each in entries)))
        # After a few crashes each file is saved alone, so that one which kills the process can be told from the rest.
        for some in timed_batches(items, 1 if intake.tries >= SUSPECT_TRIES else BATCH_SIZE):
            uploaded.raise_failure()
            batch = list(chain.from_iterable(some))
            with saving(intake):
                _supersede(intake, batch)
                ImportItem.objects.bulk_create(batch)
            yield
    questions = list(questions_about_sets(intake))
    with saving(intake, stage=Import.Stage.PAIRING if intake.method else Import.Stage.NAMING):
        for question, group, ids in questions:
            for share in batched(ids, 5000):
                asked = ImportItem.objects.filter(pk__in=share)
                asked.update(state=State.ASKING, topic=question.topic, reason=str(question), group=group[-200:])
        delete_with_files(intake.parts.all())


def _do_what_is_left(intake: Import, tasks: Iterable[Task]) -> Iterator[list[ImportItem]]:
    done = Counter(intake.items.values_list("path", flat=True).iterator())  # An archive may hold a path twice.
    for path, task in tasks:
        done[path] -= 1
        if done[path] < 0 and intake.tries > MAX_TRIES:
            reason = f"Reading it stopped the worker {MAX_TRIES} times."
            yield [ImportItem(intake=intake, path=path, state=State.REFUSED, reason=reason)]
        elif done[path] < 0:
            yield task()


def _supersede(intake: Import, batch: list[ImportItem]) -> None:
    """Withdraw the questions about earlier copies of these files, which now come with their own answers."""
    fresh = {(item.path, item.sha256) for item in batch if item.role == Role.MASK}
    copies = ImportItem.objects.filter(sha256__in={sha for _, sha in fresh}, state__in=[State.WAITING, State.ASKING])
    alike = copies.filter(intake__dataset=intake.dataset_id, intake__method=intake.method).exclude(intake=intake)
    earlier = [item for item in alike if (item.path, item.sha256) in fresh]
    for item in earlier:
        item.state, item.reason = State.PASSED, "It was imported again later."
    save_outcomes(earlier)


def _read(intake: Import, entry: Entry) -> list[ImportItem]:
    item, name = ImportItem(intake=intake, path=entry.path, answers=intake.answers), parse_name(entry.path)
    try:
        if entry.problem:
            raise InputError(entry.problem)
        if name.kind == "other" or (name.kind == "table" and intake.method):
            item.state, item.reason = State.PASSED, name.reason or "A table, not a prediction."
        elif name.kind == "table":
            _take_table(entry, item)
        else:
            _take_picture(entry, item, name)
    except InputError as error:
        set_aside(item, error)
    return [item]


def _take_table(entry: Entry, item: ImportItem) -> None:
    Limits.current().check_table(entry.size)
    try:
        read_table(content := entry.read(_check_table_start))
        item.role, item.file = Role.TABLE, store(content, "arrivals", "")
    except NotATable:
        if not entry.path.lower().endswith(".txt"):
            raise
        item.state, item.reason = State.PASSED, "Text that is not a table of cases."


def _take_picture(entry: Entry, item: ImportItem, name: Name) -> None:
    content, predicted = entry.read(check_start), bool(item.intake.method)
    item.sha256 = hashlib.sha256(content).hexdigest()
    if not predicted and name.kind != "mask" and (_reuse_photo(item) or _store_if_photo(item, content, name)):
        item.role = Role.PHOTO
        return
    try:
        item.inverted = looks_inverted(read_mask(BytesIO(content), reading_of(item.answers), predicted=predicted))
    except Question as question:
        set_aside(item, question)
    item.role, item.file = Role.MASK, store(content, "arrivals", "")


def _reuse_photo(item: ImportItem) -> bool:
    twins = ImportItem.objects.filter(sha256=item.sha256, role=Role.PHOTO, case__isnull=False)
    facts = twins.values_list("case__dataset", "case__photo", "case__thumbnail", "width", "height", "orientation")
    # Filtered here, so that the database searches by hash and not by dataset.
    for dataset, photo, thumbnail, width, height, orientation in facts:
        if dataset == item.intake.dataset_id:
            item.file, item.thumbnail = photo, thumbnail
            item.width, item.height, item.orientation = width, height, orientation
            return True
    return False


def _store_if_photo(item: ImportItem, content: bytes, name: Name) -> bool:
    picture = read_picture(BufferedReader(BytesIO(content)), BASE_SIDE)  # Pillow would copy a bare BytesIO.
    if picture.looks_drawn(hinted=name.mask_hint):
        return False
    item.file, item.thumbnail = store_photo(content, item.path, picture)
    (item.height, item.width), item.orientation = picture.full_shape, picture.orientation
    return True


def _check_table_start(head: bytes) -> None:
    if head and not head.strip(b"\0"):
        raise InputError("The file holds zeros, not a table.")

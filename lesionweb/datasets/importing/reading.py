"""The first stage: read each file once, find out what it is, and store it as an item."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from io import BytesIO

from lesionweb.datasets.cases import store_photo
from lesionweb.datasets.deletion import batches, delete_with_files
from lesionweb.datasets.files import store
from lesionweb.datasets.importing.answers import reading_of
from lesionweb.datasets.importing.parts import UploadedFiles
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
from segmentation.io.masks import check_start, looks_inverted, question_inverted, read_mask
from segmentation.io.names import Name, parse_name
from segmentation.io.pictures import read_picture
from segmentation.io.questions import Question
from segmentation.io.sets import set_path
from segmentation.io.tables import NotATable, read_table
from segmentation.photo import BASE_SIDE

Role = ImportItem.Role

SMALLEST_SET = 5
"""Folders with fewer masks than this, as where each case has its own, are judged together."""


def read_files(intake: Import) -> Steps:
    with ExitStack() as stack:
        uploaded = UploadedFiles(intake)
        entries = list(stack.enter_context(open_entries(intake.paths)) if intake.paths else uploaded.entries(stack))
        Import.objects.filter(pk=intake.pk).update(total_count=len(entries))
        items = (_read(intake, entry) for entry in _unread(intake, entries))
        # After a few crashes each file is saved alone, so that one which kills the process can be told from the rest.
        for batch in timed_batches(items, 1 if intake.tries >= SUSPECT_TRIES else BATCH_SIZE):
            if uploaded.failure:
                raise OSError(f"The upload cannot be read back: {uploaded.failure}")
            with saving(intake):
                _supersede(intake, batch)
                ImportItem.objects.bulk_create(batch)
            yield
    inverted = list(_inverted_sets(intake))
    with saving(intake, stage=Import.Stage.PAIRING if intake.method else Import.Stage.NAMING):
        for question, group, ids in inverted:
            for some in batches(ids, 5000):
                asked = ImportItem.objects.filter(pk__in=some)
                asked.update(state=State.ASKING, topic=question.topic, reason=str(question), group=group[-200:])
        delete_with_files(intake.parts.all())


def _unread(intake: Import, entries: list[Entry]) -> Iterator[Entry]:
    done = Counter(intake.items.values_list("path", flat=True).iterator())  # An archive may hold a path twice.
    for entry in entries:
        done[entry.path] -= 1
        if done[entry.path] < 0:
            yield entry


def _supersede(intake: Import, batch: list[ImportItem]) -> None:
    """Withdraw the questions about earlier copies of these files, which now come with their own answers."""
    fresh = {(item.path, item.sha256) for item in batch if item.role == Role.MASK}
    copies = ImportItem.objects.filter(sha256__in={sha for _, sha in fresh}, state__in=[State.WAITING, State.ASKING])
    alike = copies.filter(intake__dataset=intake.dataset_id, intake__method=intake.method).exclude(intake=intake)
    earlier = [item for item in alike if (item.path, item.sha256) in fresh]
    for item in earlier:
        item.state, item.reason = State.PASSED, "It was imported again later."
    save_outcomes(earlier)


def _inverted_sets(intake: Import) -> Iterator[tuple[Question, str, list[int]]]:
    if intake.answers.get("lesion"):
        return
    folders, sets = defaultdict(list), defaultdict(list)
    masks = intake.items.filter(role=Role.MASK, state=State.PENDING)
    for pk, path, inverted in masks.values_list("pk", "path", "inverted").iterator():
        folders[parse_name(path).split, *set_path(path)].append((pk, inverted))
    for folder, members in folders.items():
        sets["/".join(filter(None, folder)) if len(members) >= SMALLEST_SET else ""] += members
    for group, members in sets.items():
        if question := question_inverted(sum(inverted for _, inverted in members), len(members)):
            yield question, group, [pk for pk, _ in members]


def _read(intake: Import, entry: Entry) -> ImportItem:
    item, name = ImportItem(intake=intake, path=entry.path, answers=intake.answers), parse_name(entry.path)
    try:
        if entry.problem:
            raise InputError(entry.problem)
        if intake.tries > MAX_TRIES:
            raise InputError(f"Reading it stopped the worker {MAX_TRIES} times.")
        if name.kind == "other" or (name.kind == "table" and intake.method):
            item.state, item.reason = State.PASSED, name.reason or "A table, not a prediction."
        elif name.kind == "table":
            _take_table(entry, item)
        else:
            _take_picture(entry, item, name)
    except InputError as error:
        set_aside(item, error)
    return item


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
    for dataset, *stored in facts:  # Filtered here, so that the database searches by hash and not by dataset.
        if dataset == item.intake.dataset_id:
            item.file, item.thumbnail, item.width, item.height, item.orientation = stored
            return True
    return False


def _store_if_photo(item: ImportItem, content: bytes, name: Name) -> bool:
    picture = read_picture(BytesIO(content), BASE_SIDE)
    if picture.looks_drawn(hinted=name.mask_hint):
        return False
    item.file, item.thumbnail = store_photo(content, item.path, picture)
    (item.height, item.width), item.orientation = picture.full_shape, picture.orientation
    return True


def _check_table_start(head: bytes) -> None:
    if head and not head.strip(b"\0"):
        raise InputError("The file holds zeros, not a table.")

"""What the stages of an import share. Each is a generator that stores a batch and yields, so it can stop anywhere."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from lesionweb.datasets.models import Import, ImportItem
from lesionweb.jobs.claims import still_held
from segmentation.errors import InputError
from segmentation.io.questions import Question

type Steps = Iterator[None]
State = ImportItem.State

BATCH_SIZE = 200
BATCH_SECONDS = 0.7


class ClaimLost(Exception):
    """The import was discarded, or has passed to another worker."""


def timed_batches[T](items: Iterable[T], size: int = BATCH_SIZE) -> Iterator[list[T]]:
    """Gather items that take time to make, so that little work is ever unsaved."""
    batch, began = [], time.monotonic()
    for item in items:
        batch.append(item)
        if len(batch) >= size or time.monotonic() - began > BATCH_SECONDS:
            yield batch
            batch, began = [], time.monotonic()
    if batch:
        yield batch


@contextmanager
def saving(intake: Import, **changes: Any) -> Iterator[None]:
    """A transaction that takes place only while this process holds the import, and that counts as progress."""
    changes |= {"tries": 0, "problem": ""} | ({"started_at": timezone.now()} if "stage" in changes else {})
    with transaction.atomic():
        if not still_held(Import.objects.filter(pk=intake.pk)).exists():
            raise ClaimLost
        yield
        Import.objects.filter(pk=intake.pk).update(**changes)
    for field, value in changes.items():
        setattr(intake, field, value)


def content_of(item: ImportItem) -> bytes:
    try:
        with default_storage.open(item.file.name) as file:
            return bytes(file.read())
    except FileNotFoundError:
        raise InputError("Its stored copy is missing; import it again.") from None


def set_aside(item: ImportItem, error: InputError) -> None:
    """Mark an item as refused, or as waiting for an answer."""
    item.state, item.reason = State.REFUSED, str(error).replace("\0", "")[:1000]
    if isinstance(error, Question):
        item.state, item.topic, item.group = State.ASKING, error.topic, ",".join(error.options)[:200]


def save_outcomes(items: Iterable[ImportItem]) -> None:
    """Store what became of masks and tables, inside `saving`. The bytes of those that are settled are let go."""
    for item in items:
        if item.file and item.state not in (State.PENDING, State.WAITING, State.ASKING) and not item.strays:
            transaction.on_commit(partial(default_storage.delete, item.file.name), robust=True)
            item.file = ""
        fields = ("state", "reason", "file", "topic", "group", "strays", "outline", "case_id", "reference_id")
        ImportItem.objects.filter(pk=item.pk).update(**{field: getattr(item, field) for field in fields})

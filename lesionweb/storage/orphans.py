"""Remove stored files that no row refers to.

A file is written before its row, so work that stops in between leaves one.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from itertools import batched
from typing import Any

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import FileField, Model, QuerySet
from django.db.models.deletion import Collector

NAMES_PER_QUERY, ROWS_PER_DELETION = 10_000, 2000
"""A stock SQLite takes 32,766 values in a query, and a deleted row's dependants are named too."""

written: ContextVar[list[str] | None] = ContextVar("written", default=None)
"""The files that have been stored inside `no_orphans`."""


def file_fields(model: type[Model]) -> list[str]:
    return [field.name for field in model._meta.concrete_fields if isinstance(field, FileField)]


def files_of(rows: QuerySet[Any]) -> Iterator[str]:
    if fields := file_fields(rows.model):
        for names in rows.order_by().values_list(*fields).iterator():
            yield from filter(None, names)


def unused(names: Iterable[str]) -> set[str]:
    """Return those of the stored files that no row refers to."""
    left = set(names)
    for model in apps.get_models():
        for field in file_fields(model):
            for batch in batched(list(left), NAMES_PER_QUERY):
                left -= set(model._base_manager.filter(**{f"{field}__in": batch}).values_list(field, flat=True))
    return left


def remove_unused(names: Iterable[str]) -> None:
    for name in unused(names):
        default_storage.delete(name)


@contextmanager
def no_orphans() -> Iterator[None]:
    """At the end, remove the files that were stored inside and got no row."""
    names: list[str] = []
    try:
        with written.set(names):
            yield
    finally:
        with suppress(OSError, DatabaseError):  # In an outage they are left to the daily sweep.
            remove_unused(names)


def delete_with_files(rows: QuerySet[Any]) -> None:
    """Delete `rows` and all that depends on them, and once that has committed, the files that only they used.

    A crash between the two leaves files without rows, which the sweep removes; never rows without files.
    """
    with transaction.atomic():
        for batch in batched(list(rows.values_list("pk", flat=True)), ROWS_PER_DELETION):
            names = _delete(rows.model._base_manager.filter(pk__in=batch))
            transaction.on_commit(partial(remove_unused, names), robust=True)


def _delete(rows: QuerySet[Any]) -> set[str]:
    """Delete rows with all that depends on them, and return the names of their files."""
    collector = Collector(using=rows.db, origin=rows)
    collector.collect(rows)
    names = {name for doomed in collector.fast_deletes for name in files_of(doomed)}
    for model, instances in collector.data.items():
        for batch in batched((instance.pk for instance in instances), NAMES_PER_QUERY):
            names.update(files_of(model._base_manager.filter(pk__in=batch)))
    collector.delete()
    return names

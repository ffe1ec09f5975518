"""Stored files that no row refers to. A file is written before its row, so work that stops in between leaves one."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import batched
from typing import Any

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import Error as DatabaseError
from django.db.models import FileField, Model, QuerySet

NAMES_PER_QUERY = 10_000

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

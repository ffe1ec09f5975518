"""Move every model's rows between databases. No model is named here."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import F, JSONField, Model, TextField
from django.db.models.functions import Cast
from django.db.utils import ConnectionHandler

BATCH = 500


def stored_models() -> list[type[Model]]:
    return [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]


@contextmanager
def sqlite_file(path: Path) -> Iterator[str]:
    """Open a scratch SQLite file as a database of Django's, and give its alias."""
    options = {"init_command": "PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF; PRAGMA secure_delete=ON"}
    alias, described = "backup", {"ENGINE": "django.db.backends.sqlite3", "NAME": str(path), "OPTIONS": options}
    connections[alias] = ConnectionHandler({DEFAULT_DB_ALIAS: {}, alias: described})[alias]
    try:
        yield alias
    finally:
        connections[alias].close()
        del connections[alias]


def clear(models: list[type[Model]], alias: str) -> None:
    connection = connections[alias]
    with connection.cursor() as cursor:
        for model in models:
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")


def copy_rows(source: str, target: str) -> None:
    """Fill the target's empty tables. Call it in a transaction there, at whose end foreign keys are checked.

    This is plain SQL because the ORM's inserts would put today's date in every `auto_now_add` field.
    """
    connection = connections[target]
    quote = connection.ops.quote_name
    with connection.cursor() as cursor:
        for model in stored_models():
            fields: list[Any] = list(model._meta.local_concrete_fields)
            columns, marks = ", ".join(quote(field.column) for field in fields), ", ".join(["%s"] * len(fields))
            # JSON travels as text: quicker, and its `null` stays apart from SQL's.
            read = [Cast(f.attname, TextField()) if isinstance(f, JSONField) else F(f.attname) for f in fields]
            writers = [TextField() if isinstance(field, JSONField) else field for field in fields]
            rows = model._base_manager.using(source).order_by("pk").values_list(*read).iterator(BATCH)
            for batch in batched(rows, BATCH):
                cursor.executemany(
                    f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({marks})",
                    [[w.get_db_prep_save(v, connection) for w, v in zip(writers, row, strict=True)] for row in batch],
                )
        for statement in connection.ops.sequence_reset_sql(no_style(), stored_models()):
            cursor.execute(statement)


@contextmanager
def attached(path: Path) -> Iterator[None]:
    """Let the site's SQLite database read another. SQLite allows that to begin and end only outside transactions."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute("ATTACH %s AS attached", [str(path)])
        try:
            yield
        finally:
            cursor.execute("DETACH attached")


def copy_attached() -> None:
    """Do as `copy_rows` from the attached database, without a row passing through Python."""
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        for model in stored_models():
            table = connection.ops.quote_name(model._meta.db_table)
            columns = ", ".join(connection.ops.quote_name(str(f.column)) for f in model._meta.local_concrete_fields)
            cursor.execute(f"INSERT INTO main.{table} ({columns}) SELECT {columns} FROM attached.{table}")

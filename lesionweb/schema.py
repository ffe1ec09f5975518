"""Bring a database up to date before it is used."""

from contextlib import ExitStack, nullcontext
from contextvars import ContextVar

from django.conf import settings
from django.core.files import locks
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from segmentation.errors import InputError

MIGRATION_LOCK = 0x6C657369
"""Any number that no other user of the PostgreSQL database locks."""

_migrating: ContextVar[str | None] = ContextVar("migrating", default=None)


class MigrationRouter:
    """Keep a data migration that names no database, as one of the task backend's does, in the one being migrated."""

    def db_for_read(self, model: type[Model], **hints: object) -> str | None:
        return _migrating.get()

    db_for_write = db_for_read


def migrate_if_needed(alias: str = DEFAULT_DB_ALIAS) -> None:
    """Apply every missing migration or, if the process is killed, none. Several may start at once."""
    connection = connections[alias]
    with ExitStack() as stack:
        postgres = connection.vendor == "postgresql"
        if alias == DEFAULT_DB_ALIAS and not postgres:
            locks.lock(stack.enter_context((settings.DATA / "migrate.lock").open("a")), locks.LOCK_EX)
        executor = MigrationExecutor(connection)
        loader = executor.loader
        known = {key for found, each in loader.disk_migrations.items() for key in (found, *each.replaces)}
        if unknown := [f"{app}.{name}" for app, name in loader.applied_migrations if (app, name) not in known]:
            raise InputError(f"The data is from a newer version of lesionweb (it has {min(unknown)}). Upgrade first.")
        if not executor.migration_plan(loader.graph.leaf_nodes()):
            return
        with nullcontext() if postgres else connection.constraint_checks_disabled(), transaction.atomic(alias):
            if postgres:
                with connection.cursor() as cursor:
                    cursor.execute("SELECT pg_advisory_xact_lock(%s)", [MIGRATION_LOCK])
                    cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # A table with checks pending cannot be altered.
            with _migrating.set(alias):
                call_command("migrate", database=alias, verbosity=0, skip_checks=True)

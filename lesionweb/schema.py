"""Bring the database up to date before a command uses it."""

import sys

import django
from django.conf import settings
from django.core.files import locks
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor


def migrate_if_needed() -> None:
    django.setup()
    with (settings.DATA / "migrate.lock").open("w") as lock:
        locks.lock(lock, locks.LOCK_EX)  # Two commands may start at once.
        try:
            executor = MigrationExecutor(connection)
        except OperationalError as error:
            sys.exit(f"The database cannot be opened: {str(error).splitlines()[0]}")
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)

"""Remove stored files that no row refers to: what a crash left between writing a file and writing its row.

To a database that is new or mistaken, every file looks like such an orphan. So the storage holds a note of which
database it belongs to, and no other database may sweep it.
"""

import logging
from contextlib import suppress
from datetime import datetime, timedelta

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage as storage
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from lesionweb.jobs.turns import Steps, Turn, step
from lesionweb.storage.files import STORED_NAME
from lesionweb.storage.orphans import unused

GRACE = timedelta(days=1)
"""A younger file may still be waiting for its row."""

OWNER_NOTE = "database.txt"

logger = logging.getLogger(__name__)


@step("Sweeping", unit="folder")
def sweep(turn: Turn, *, reached: str = "") -> Steps:
    """Go through the folders after `reached`."""
    if not storage_is_ours():
        logger.warning("The stored files belong to another database, so they are not swept. See %s.", OWNER_NOTE)
        return
    folders = sorted(f"{kind}/{part}" for kind in storage.listdir("")[0] for part in storage.listdir(kind)[0])
    born = _database_born()
    yield
    for folder in (folder for folder in folders if folder > reached):
        for name in unused(filter(STORED_NAME.fullmatch, (f"{folder}/{name}" for name in storage.listdir(folder)[1]))):
            with suppress(FileNotFoundError):
                if born < storage.get_modified_time(name) < timezone.now() - GRACE:
                    storage.delete(name)
        if turn.over:
            turn.report(args={"reached": folder})
            yield


def _database_born() -> datetime:
    born: datetime = MigrationRecorder(connection).migration_qs.earliest("applied").applied
    return born


def storage_is_ours() -> bool:
    """Whether the stored files belong to this database. The first to ask becomes their owner."""
    if not storage.exists(OWNER_NOTE):
        storage.save(OWNER_NOTE, ContentFile(_database_born().isoformat().encode()))
    with storage.open(OWNER_NOTE) as note:
        return note.read() in {_database_born().isoformat().encode(), b""}  # Empty if its writer was killed.

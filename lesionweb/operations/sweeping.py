"""Remove stored files that no row refers to: what a crash left between writing a file and writing its row.

To a database that is new or mistaken, every file looks like such an orphan. So the storage holds a note of which
database it belongs to, and no other database may sweep it.
"""

import logging
import re
import time
from contextlib import suppress
from datetime import datetime, timedelta

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage as storage
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from lesionweb.datasets.deletion import unused
from lesionweb.jobs.claims import claim
from lesionweb.operations.models import Sweep

GRACE = timedelta(days=1)
"""A younger file may still be waiting for its row."""

OWNER_NOTE = "database.txt"
STORED_NAME = re.compile(r"[0-9a-f]{32}(\..*)?")
TURN_SECONDS = 1.0

logger = logging.getLogger(__name__)


def work() -> bool:
    sweep, _ = Sweep.objects.get_or_create(pk=1)
    if not claim(Sweep.objects.filter(due_at__lte=timezone.now())):
        return False
    reached = ""
    try:
        if storage_is_ours():
            reached = _sweep_after(sweep.reached)
        else:
            logger.warning("The stored files belong to another database, so they are not swept. See %s.", OWNER_NOTE)
    finally:
        due_at = sweep.due_at if reached else timezone.now() + GRACE
        Sweep.objects.update(worker=None, tries=0, reached=reached, due_at=due_at)
    return bool(reached)


def _database_born() -> datetime:
    born: datetime = MigrationRecorder(connection).migration_qs.earliest("applied").applied
    return born


def storage_is_ours() -> bool:
    """Whether the stored files belong to this database. The first to ask becomes their owner."""
    if not storage.exists(OWNER_NOTE):
        storage.save(OWNER_NOTE, ContentFile(_database_born().isoformat().encode()))
    with storage.open(OWNER_NOTE) as note:
        return note.read() in {_database_born().isoformat().encode(), b""}  # Empty if its writer was killed.


def _sweep_after(reached: str) -> str:
    """Sweep the folders after `reached` for one turn. Return the last one, or nothing if that was the end."""
    folders = sorted(f"{kind}/{part}" for kind in storage.listdir("")[0] for part in storage.listdir(kind)[0])
    deadline, names, stopped_at = time.monotonic() + TURN_SECONDS, [], ""
    for folder in (folder for folder in folders if folder > reached):
        names += [f"{folder}/{name}" for name in storage.listdir(folder)[1] if STORED_NAME.fullmatch(name)]
        if time.monotonic() > deadline:
            stopped_at = folder
            break
    born = _database_born()
    for name in unused(names):
        with suppress(FileNotFoundError):
            if born < storage.get_modified_time(name) < timezone.now() - GRACE:
                storage.delete(name)
    return stopped_at

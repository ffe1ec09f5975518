"""Whether the database, the file storage and the workers are in order."""

import logging
import uuid

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import Error as DatabaseError

from lesionweb.jobs.claims import release_dead_workers
from lesionweb.jobs.models import living_workers
from lesionweb.operations.outages import is_full_disk

logger = logging.getLogger(__name__)


def check_health() -> dict[str, object]:
    """Anyone may read the answer, so causes go to the log."""
    database, storage, workers = "ok", "ok", 0
    try:
        release_dead_workers()
        workers = living_workers().count()
    except DatabaseError as error:
        logger.warning("The database is failing: %s", error)
        database = "failing"
    try:
        default_storage.delete(default_storage.save(f"health-{uuid.uuid4().hex}", ContentFile(b"ok")))
    except OSError as error:
        logger.warning("The file storage is failing: %s", error)
        storage = "full" if is_full_disk(error) else "failing"
    healthy = database == storage == "ok" and workers > 0
    return {"status": "ok" if healthy else "failing", "database": database, "storage": storage, "workers": workers}

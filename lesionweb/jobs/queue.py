"""Wake workers, and give each kind of job its turn. A message carries nothing, so a lost one only delays work."""

import threading
from functools import cache

from django.conf import settings
from django.db import connection, transaction
from django.utils.module_loading import import_string
from huey.storage import BaseStorage, PostgresStorage, SqliteStorage

from lesionweb.jobs.claims import living_workers

_SENDING = threading.Lock()


@cache
def _queue() -> BaseStorage:
    if connection.vendor == "postgresql":
        login = {key: held for key, held in connection.get_connection_params().items() if isinstance(held, str | int)}
        return PostgresStorage("lesionweb", blocking=False, **login)
    return SqliteStorage("lesionweb", filename=str(settings.DATA / "queue.sqlite3"), timeout=30, fsync=False)


def wake_workers() -> None:
    """Tell the workers that there is work, once the current transaction commits."""
    transaction.on_commit(_top_up, robust=True)


def was_woken() -> bool:
    """Take a message, if there is one."""
    return _queue().dequeue() is not None


def work_once() -> bool:
    """Give each kind of job one short turn, so that none starves another. Say whether any had work."""
    return any([import_string(job)() for job in settings.JOBS])  # noqa: C419  Every job gets its turn.


def _top_up() -> None:
    with _SENDING:
        try:
            for _ in range(living_workers().count() - _queue().queue_size()):
                _queue().enqueue(b"")
        finally:
            _queue().close()  # A command may fork next.

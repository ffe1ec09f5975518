"""Who holds which work. A claim lasts as long as its worker's heartbeat."""

import logging
import os
import socket
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from lesionweb.jobs.models import SILENCE, Claimable, Worker

BEAT_SECONDS = 4

logger = logging.getLogger(__name__)


@cache
def _worker_id(pid: int) -> uuid.UUID:
    return uuid.uuid4()


def this_worker() -> uuid.UUID:
    return _worker_id(os.getpid())


def beat() -> None:
    # By the database's clock, because those of several machines need not agree.
    Worker(id=this_worker(), host=socket.gethostname(), pid=os.getpid(), seen_at=Now()).save()


def release_dead_workers() -> None:
    """Free the claims of workers that have gone silent, or whose process on this machine has ended."""
    here = Worker.objects.filter(host=socket.gethostname()).values_list("pk", "pid")
    ended = [pk for pk, pid in here if not _exists(pid)]
    dead = Worker.objects.filter(Q(pk__in=ended) | Q(seen_at__lt=Now() - SILENCE))
    if dead.exists():
        dead.delete()


def _exists(pid: int) -> bool:
    if os.name != "posix":
        return True
    try:
        with suppress(PermissionError):
            os.kill(pid, 0)
    except ProcessLookupError:
        return False
    with suppress(OSError):  # In a container, a killed process may linger for want of an init to collect it.
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0] != b"Z"
    return True


@contextmanager
def heartbeat(upkeep: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Keep this process's claims alive, and release them at the end. Work is done inside this."""
    stop = threading.Event()

    def pulse() -> None:
        beat()
        release_dead_workers()
        upkeep()

    def keep_beating() -> None:
        while not stop.wait(BEAT_SECONDS):
            try:
                pulse()
            except DatabaseError as error:
                logger.warning("No heartbeat: %s", str(error).partition("\n")[0])
                connection.close()
        connection.close()

    pulse()
    if connection.in_atomic_block:  # Nobody else can see these claims, and a beat would wait for this very thread.
        stop.set()
    thread = threading.Thread(target=keep_beating, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        with suppress(DatabaseError):  # Its silence will say the same.
            Worker.objects.filter(pk=this_worker()).delete()


def claim[Row: Claimable](waiting: QuerySet[Row], count: int = 1) -> list[int]:
    """Take up to `count` rows of `waiting` that nobody holds, count the try, and return their ids."""
    free = waiting.filter(worker=None)
    if not free.exists():  # Looking takes no write lock.
        return []
    with transaction.atomic():
        beat()
        ids = list(free.select_for_update(skip_locked=True, of=["self"]).values_list("pk", flat=True)[:count])
        waiting.model._default_manager.filter(pk__in=ids).update(worker=this_worker(), tries=F("tries") + 1)
    return ids


def still_held[Row: Claimable](rows: QuerySet[Row]) -> QuerySet[Row]:
    """Lock those of `rows` that this process still holds. Call it in the transaction that stores their outcome."""
    return rows.filter(worker=this_worker()).select_for_update(of=["self"])

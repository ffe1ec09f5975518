"""What a worker process does."""

import logging
import os
import time
from collections.abc import Sequence
from contextlib import suppress

from django.conf import settings
from django.db import DatabaseError, connection
from django.utils.module_loading import import_string

from lesionweb.jobs.claims import heartbeat, release_dead_workers, release_this_worker
from lesionweb.jobs.pool import Duty, running
from lesionweb.jobs.queue import was_woken

WORKER: Duty = (f"{__name__}.work_forever", ())
POLL_SECONDS = 0.1
SWEEP_SECONDS = 3
"""How often to look for work that no message announced: a dead worker's, or what was waiting before a restart."""

logger = logging.getLogger(__name__)


def default_workers() -> int:
    return min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 8)


def run_until_stopped(duties: Sequence[Duty]) -> None:
    with suppress(KeyboardInterrupt), running(duties) as pool:
        while True:
            pool.tend()
    with suppress(DatabaseError):
        release_dead_workers()


def work_forever() -> None:
    if hasattr(os, "nice"):
        os.nice(5)  # Pages come first.
    try:
        with heartbeat():
            while True:
                if not any([_take_turn(job) for job in settings.JOBS]):  # noqa: C419  Every job gets its turn.
                    _wait_for_work()
    except DatabaseError as error:  # Ending frees this worker's claims, and the pool starts another.
        logger.warning("The database cannot be used: %s", error)
        time.sleep(SWEEP_SECONDS)


def _take_turn(job: str) -> bool:
    """One job's trouble must not stop the others, nor leave its rows claimed by a worker that lives on."""
    try:
        return bool(import_string(job)())
    except Exception:
        logger.exception("%s failed, and will be tried again.", job)
        connection.close()
        release_this_worker()
        return False


def _wait_for_work() -> None:
    deadline = time.monotonic() + SWEEP_SECONDS
    try:
        while time.monotonic() < deadline and not was_woken():
            time.sleep(POLL_SECONDS)
    except Exception as error:  # The queue raises its driver's own errors.
        logger.warning("The queue cannot be read: %s", error)
        time.sleep(SWEEP_SECONDS)

"""A worker process: the engine's own loop, and a heartbeat that recovers what the engine would leave undone."""

import logging
import os
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.core.management import call_command
from django.db import Error as DatabaseError
from django.db.models.functions import Now
from django.tasks import TaskResultStatus
from django_tasks_db.models import DBTaskResult

from lesionweb.jobs.claims import BEAT_SECONDS, heartbeat, release_dead_workers, this_worker
from lesionweb.jobs.control import queue_of, requeue, start_job
from lesionweb.jobs.models import Job, Lane, Worker
from lesionweb.jobs.pool import Target, running

WORKER: Target = (f"{__name__}.work_forever", ())
POLL_SECONDS = 0.2
MOST_WORKERS = 8
KEPT = timedelta(days=1)
"""How long an ended job that belongs to no dataset is remembered. No chore's interval may be longer."""

logger = logging.getLogger(__name__)


def default_workers() -> int:
    return min(os.process_cpu_count() or 1, MOST_WORKERS)


def run_until_stopped(targets: Sequence[Target]) -> None:
    with suppress(KeyboardInterrupt), running(targets) as pool:
        while True:
            pool.supervise()
    with suppress(DatabaseError):
        release_dead_workers()


def work_forever() -> None:
    if hasattr(os, "nice"):
        os.nice(5)  # Pages come first.
    try:
        with heartbeat(upkeep):
            call_command(
                "db_worker",
                queue_name=f"{queue_of('')},{queue_of(socket.gethostname())}",
                worker_id=str(this_worker()),
                interval=POLL_SECONDS,
                startup_delay=False,
                verbosity=0,
            )
    except DatabaseError as error:  # Ending frees this worker's claims, and the pool starts another.
        logger.warning("The database cannot be used: %s", str(error).partition("\n")[0])
        time.sleep(BEAT_SECONDS)


def upkeep() -> None:
    """Enqueue what is due, and forget the tasks and jobs that nobody will ask about."""
    requeue()
    for path, interval in settings.CHORES.items():
        earlier = Job.objects.filter(lock=path)
        if not (earlier.filter(state=Job.State.RUNNING) | earlier.filter(created_at__gt=Now() - interval)).exists():
            start_job(path, dataset=None, lock=path)
    workers = [str(pk) for pk in Worker.objects.values_list("pk", flat=True)]
    spent = DBTaskResult.objects.exclude(pk__in=Lane.objects.exclude(task_id=None).values("task_id"))
    for rows in (
        spent.exclude(status=TaskResultStatus.RUNNING, worker_ids__0__in=workers),
        Job.objects.filter(dataset=None, ended_at__lt=Now() - KEPT),
    ):
        if rows.exists():  # Looking takes no write lock.
            rows.delete()

"""See a job through without a server: take its turns here, as a worker would, and draw the terminal's progress bar."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.db import InterfaceError, OperationalError, connection
from django.db.models import Q
from django.utils.module_loading import import_string
from tqdm import tqdm

from lesionweb.jobs.claims import heartbeat, release_dead_workers
from lesionweb.jobs.models import Job, Lane
from lesionweb.jobs.pool import running
from segmentation.errors import InputError

PAUSE_SECONDS = 0.1
PATIENCE_SECONDS = 2.0
"""A command reports a hold-up that lasts this long, and leaves the rest of its job to whoever comes next."""


def see_through(job: Job, *, workers: int = 0) -> None:
    """Return when the job has finished. Its turns are taken in `workers` processes or, with none, in this one."""
    Job.objects.filter(pk=job.pk, state=Job.State.RUNNING).update(problem="")  # It may have been mended since.
    job.refresh_from_db()
    if not workers or connection.in_atomic_block:  # No other process would see this transaction's rows.
        with heartbeat():
            _watch(job, lambda: _work_or_pause(job))
    else:
        try:
            with running([(f"{__name__}.work_on", (job.pk,))] * workers) as pool:
                _watch(job, lambda: pool.supervise(PAUSE_SECONDS))
        finally:
            with suppress(OperationalError, InterfaceError):
                release_dead_workers()
    if job.running:
        raise InputError(f"Held up: {job.problem}. What was done is kept.")
    if job.state != Job.State.FINISHED:
        raise InputError(job.problem or "Someone cancelled it. What was done is kept.")


def _watch(job: Job, go_on: Callable[[], object]) -> None:
    tqdm.set_lock(threading.RLock())  # Its own starts a helper process, which complains when this one is killed.
    with tqdm(disable=None, leave=False) as bar:
        well_at = time.monotonic()
        while job.running and not (job.problem and time.monotonic() - well_at > PATIENCE_SECONDS):
            try:
                go_on()
                job.refresh_from_db()
            except OperationalError, InterfaceError:
                if connection.vendor == "sqlite":
                    raise
                connection.close()
                job.problem, job.waiting_for = "", "Waiting for the database"
                time.sleep(PATIENCE_SECONDS)
            except Job.DoesNotExist:
                raise InputError("The dataset was deleted meanwhile.") from None
            well_at = well_at if job.problem else time.monotonic()
            if not bar.disable:
                if (bar.total or 0) != job.total or job.done < bar.n:
                    bar.reset(job.total)
                bar.unit = job.unit or "it"
                bar.update(job.done - bar.n)
                bar.set_description(job.waiting_for or job.label)


def work_on(job_id: int) -> None:
    """Until the parent ends this process."""
    with suppress(OperationalError, InterfaceError, Job.DoesNotExist), heartbeat():
        job = Job.objects.get(pk=job_id)
        while True:
            _work_or_pause(job)


def _work_or_pause(job: Job) -> None:
    if not work_once(job):
        time.sleep(PAUSE_SECONDS)


def work_once(job: Job | None = None) -> bool:
    """Give a turn to each free lane of a job and of those that share its lock, or of all. Say whether any got on."""
    lanes = Lane.objects.filter(worker=None, job__host__in=["", socket.gethostname()])
    if job:
        lanes = lanes.filter(Q(job__lock=job.lock) if job.lock else Q(job=job))
    waiting = list(lanes.order_by("pk").values_list("pk", "job__steps"))
    return any([import_string(steps[0]).call(pk) for pk, steps in waiting])  # noqa: C419  Every lane gets its turn.

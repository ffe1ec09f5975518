"""Start, cancel and resume jobs, and keep a task in the engine's queue for each lane that has none."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction
from django.db.models import Model, Q
from django.db.models.functions import Now
from django.tasks import DEFAULT_TASK_QUEUE_NAME, Task, TaskResultStatus
from django.utils import timezone
from django.utils.module_loading import import_string
from django_tasks_db.models import DBTaskResult

from lesionweb.jobs.models import Job, Lane


def start_job(
    *steps: Task[[int], bool] | str,
    dataset: Model | None,
    args: Mapping[str, Any] | None = None,
    lock: str = "",
    host: str = "",
) -> Job:
    """Hand steps to the workers. The queue is in the database, so this is part of the caller's transaction."""
    paths = [each if isinstance(each, str) else each.module_path for each in steps]
    with transaction.atomic():
        owner = dataset.pk if dataset else None
        job = Job.objects.create(dataset_id=owner, steps=paths, args=args or {}, lock=lock, host=host)
        enqueue([job.lanes.create()])
    return job


def cancel_job(job: Job) -> None:
    """Stop a job. A worker that is in the middle of a turn stores nothing more."""
    with transaction.atomic():
        unfinished = Job.objects.filter(pk=job.pk, state__in=[Job.State.RUNNING, Job.State.FAILED])
        if unfinished.update(state=Job.State.CANCELLED, problem="", waiting_for="", ended_at=timezone.now()):
            job.lanes.filter(worker=None).delete()


def resume_job(job: Job) -> None:
    """Carry on a job that was cancelled or failed, at the step where it stopped."""
    with transaction.atomic():
        unfinished = Job.objects.filter(pk=job.pk).exclude(state=Job.State.FINISHED)
        if unfinished.update(state=Job.State.RUNNING, problem="", ended_at=None) and not job.lanes.exists():
            job.refresh_from_db()
            enqueue([job.lanes.create()])


def queue_of(host: str) -> str:
    """Name the queue of the jobs that only `host` can do, in the 32 characters that the engine allows."""
    return hashlib.blake2s(host.encode(), digest_size=16).hexdigest() if host else DEFAULT_TASK_QUEUE_NAME


def enqueue(lanes: Iterable[Lane]) -> None:
    """Put the lanes' next turns at the end of the queue."""
    for lane in lanes:
        try:
            step = import_string(lane.job.steps[0])
        except ImportError as error:  # One such job must not stop every worker that meets it.
            problem = f"This version of lesionweb cannot carry it on ({error})."
            Job.objects.filter(pk=lane.job_id).update(state=Job.State.FAILED, problem=problem, ended_at=timezone.now())
            lane.delete()
            continue
        with transaction.atomic():
            task_id = step.using(queue_name=queue_of(lane.job.host)).enqueue(lane.pk).id
            # By the database's clock, because those of several machines need not agree.
            DBTaskResult.objects.filter(pk=task_id).update(enqueued_at=Now())
            Lane.objects.filter(pk=lane.pk).update(task_id=task_id)


def requeue(*, next_in_line: bool = False) -> None:
    """Enqueue the lanes that are held up, whose worker died, or that a restore or a migration brought.

    Jobs that wait behind a lock are left alone while another gets on, or each step would queue behind all their vain
    tries. With `next_in_line`, only the oldest of them is woken.
    """
    ready = DBTaskResult.objects.filter(status=TaskResultStatus.READY).values("pk")
    lanes = Lane.objects.filter(worker=None).exclude(task_id__in=ready).select_related("job").order_by("job", "pk")
    getting_on = Job.objects.filter(state=Job.State.RUNNING, waiting_for="", problem="").exclude(lock="")
    # One that needs a certain machine may be waiting for a worker there.
    taken = set(getting_on.filter(Q(host="") | Q(lanes__worker__isnull=False)).values_list("lock", flat=True))
    for lane in lanes:
        job = lane.job
        if job.running and job.lock and job.waiting_for:
            if job.lock in taken:
                continue
            if next_in_line:
                taken.add(job.lock)
                Job.objects.filter(pk=job.pk).update(waiting_for="")
        enqueue([lane])

from datetime import timedelta
from functools import cached_property

from django.db import models
from django.db.models.functions import Now
from django.utils import timezone

SUSPECT_TRIES = 3
"""From this try on, the work itself may be what stops workers, and a job isolates it if it can."""

MAX_TRIES = 25
"""Every restart costs the work in hand a try, so a job gives up only long after it first suspects."""

SILENCE = timedelta(seconds=40)
"""A worker that has not been heard from for this long is taken for dead."""


class Worker(models.Model):
    """A living process that does work. Deleting its row releases everything that it had claimed."""

    id = models.UUIDField(primary_key=True)
    host = models.TextField()
    pid = models.IntegerField()
    seen_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.host}:{self.pid}"


def living_workers() -> models.QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gte=Now() - SILENCE)


class Claimable(models.Model):
    """A row that stands for work, which one worker at a time may hold."""

    worker = models.ForeignKey(Worker, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    tries = models.PositiveSmallIntegerField(default=0)

    class Meta:
        abstract = True


class Job(models.Model):
    """Background work of any kind: its steps, and how far it is."""

    class State(models.TextChoices):
        RUNNING = "running"
        FINISHED = "finished"
        CANCELLED = "cancelled"
        FAILED = "failed"

    dataset = models.ForeignKey("datasets.Dataset", null=True, on_delete=models.CASCADE, related_name="jobs")
    steps = models.JSONField(help_text="The dotted paths of the tasks that are left, the present one first.")
    args = models.JSONField(default=dict, help_text="Every step's keyword arguments.")
    lock = models.TextField(blank=True, db_index=True, help_text="Jobs that share it never have turns at once.")
    host = models.TextField(blank=True, help_text="The only machine that can do it, if there is one.")
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING, db_index=True)
    label = models.TextField(default="Waiting to start", help_text="What the present step does.")
    unit = models.TextField(blank=True, help_text="What it counts, in the singular.")
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0, help_text="0 while unknown.")
    problem = models.TextField(blank=True, help_text="Why it is held up, or why it failed.")
    waiting_for = models.TextField(blank=True, help_text="The other work that must come first.")
    created_at = models.DateTimeField(auto_now_add=True)
    step_began_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"job {self.pk}"

    @property
    def running(self) -> bool:
        return self.state == self.State.RUNNING

    @property
    def seconds_left(self) -> float | None:
        """Of the present step."""
        if not (self.running and self.step_began_at and 0 < self.done <= self.total):
            return None
        return (timezone.now() - self.step_began_at).total_seconds() * (self.total / self.done - 1)

    @cached_property
    def hold_up(self) -> str:
        """Why it is not going on: its own problem, or the want of a worker."""
        if self.problem or not self.running:
            return self.problem
        if self.host:
            return "" if living_workers().filter(host=self.host).exists() else f"No worker is running on {self.host}"
        return "" if living_workers().exists() else "No worker is running"


class Lane(Claimable):
    """One worker's place in a job's present step. The step has ended when its last lane has."""

    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="lanes")
    task_id = models.UUIDField(null=True, help_text="The task that was enqueued for its next turn.")

    def __str__(self) -> str:
        return f"lane {self.pk} of job {self.job_id}"

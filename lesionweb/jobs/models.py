from django.db import models
from django.utils import timezone

SUSPECT_TRIES = 3
"""From this try on, the work itself may be what stops workers, and a job isolates it if it can."""

MAX_TRIES = 25
"""Every restart costs the work in hand a try, so a job gives up only long after it first suspects."""


class Worker(models.Model):
    """A living process that does work. Deleting its row releases everything that it had claimed."""

    id = models.UUIDField(primary_key=True)
    host = models.TextField()
    pid = models.IntegerField()
    seen_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.host}:{self.pid}"


class Claimable(models.Model):
    """A row that stands for work, which one worker at a time may hold."""

    worker = models.ForeignKey(Worker, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    tries = models.PositiveSmallIntegerField(default=0)

    class Meta:
        abstract = True

"""A job's step is a task that gets turns of a second or two, so that a long job never starves a short one.

Between turns it remembers nothing: rows say what is left to do. So a turn that is killed loses only itself.
"""

import logging
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from functools import wraps
from typing import Any

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.tasks import Task, TaskResultStatus, task
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from lesionweb.jobs.claims import BEAT_SECONDS, claim, still_held, this_worker
from lesionweb.jobs.control import enqueue, requeue
from lesionweb.jobs.models import MAX_TRIES, SUSPECT_TRIES, Claimable, Job, Lane, Worker, living_workers
from lesionweb.storage.orphans import no_orphans
from segmentation.errors import InputError

type Steps = Iterator[None]
type Work = Callable[..., Steps | None]

TURN_SECONDS = 1.5
SET_UP_SHARE = 0.2
"""What a step does before it first yields is repeated every turn. A turn lasts until that is a small share of it."""

OUTAGES = (OSError, OperationalError, InterfaceError)
"""A full disk or a lost connection is not the work's fault: it waits, and goes on once that is mended."""

logger = logging.getLogger(__name__)


class NotYet(Exception):
    """Other work must come first. The message says which, for the user."""


class TurnLost(BaseException):
    """The job was cancelled, or its lane has passed to another worker. No step should catch this."""


class Outcome(Enum):
    ENDED = auto()
    PAUSED = auto()
    WAITS = auto()
    CRASHED = auto()
    FAILED = auto()


def step(
    label: str, *, unit: str = "", shared: bool = False, whole: bool = False
) -> Callable[[Work], Task[[int], bool]]:
    """Make a task of a function `(turn, **job.args)` that yields wherever it may be dropped and called again.

    Every worker takes part in a `shared` step, each with the rows that it claims. A `whole` one is never dropped.
    """

    def as_task(work: Work) -> Task[[int], bool]:
        @wraps(work)
        def take_turn(lane_id: int) -> bool:
            """Say whether the job got further."""
            if not (lane := _claim_lane(lane_id, f"{work.__module__}.{work.__qualname__}")):
                return False
            return Turn(lane, shared=shared, whole=whole).take(work, label=label, unit=unit)

        return task(take_turn)

    return as_task


@transaction.atomic
def _claim_lane(lane_id: int, step_path: str) -> Lane | None:
    lanes = Lane.objects.filter(pk=lane_id, job__steps__0=step_path).select_related("job")
    if (lane := lanes.first()) and lane.job.lock:
        rivals = Job.objects.filter(lock=lane.job.lock, state=Job.State.RUNNING)
        list(rivals.order_by("pk").select_for_update(no_key=True).values("pk"))  # One at a time looks and claims.
        if Lane.objects.filter(job__lock=lane.job.lock, worker__isnull=False).exclude(job=lane.job).exists():
            rivals.filter(pk=lane.job_id, waiting_for="").update(waiting_for="Waiting for its turn")
            return None
    if not (lane and claim(lanes)):
        return None
    if lane.task_id:  # A command may have come before the engine.
        DBTaskResult.objects.filter(pk=lane.task_id, status=TaskResultStatus.READY).delete()
    return lanes.first()


class Turn:
    def __init__(self, lane: Lane, *, shared: bool, whole: bool) -> None:
        self.job = lane.job
        self.tries = lane.tries
        """This turn, and those since the last progress that crashed or lost their worker."""
        self._lane = Lane.objects.filter(pk=lane.pk, worker=this_worker())
        self._job = Job.objects.filter(pk=lane.job_id)
        self._shared, self._whole = shared, whole
        self._claimed: set[type[Claimable]] = set()
        self._deadline = time.monotonic() + TURN_SECONDS

    @property
    def over(self) -> bool:
        return time.monotonic() > self._deadline

    @contextmanager
    def saving(self, advance: int = 0, **changes: Any) -> Iterator[None]:
        """A transaction that takes place only while the job runs and this worker holds it, and counts as progress."""
        with transaction.atomic():
            self._check()
            yield
            self._job.update(**{"done": F("done") + advance, "problem": "", "waiting_for": ""} | changes)
            self._lane.update(tries=1)
        self.job.refresh_from_db(fields=["done", *changes])

    def report(self, **changes: Any) -> None:
        """Change what the progress bar shows, such as `total`."""
        with transaction.atomic():
            self._check()
            self._job.update(**changes)
        for field, value in changes.items():
            setattr(self.job, field, value)

    def claim[Row: Claimable](self, waiting: QuerySet[Row], count: int = 1) -> list[int]:
        """Take up to `count` rows that nobody holds, until the end of the turn, and return their ids."""
        self._claimed.add(waiting.model)
        with transaction.atomic():
            self._check()
            ids = claim(waiting, count)
            if ids and self._shared:  # There is work, so there is room for every worker.
                lanes = self.job.lanes
                enqueue([lanes.create() for _ in range(living_workers().count() - lanes.count())])
        return ids

    def _check(self) -> None:
        running = self._job.filter(state=Job.State.RUNNING).select_for_update(no_key=True)
        if not (running.exists() and still_held(self._lane).exists()):
            raise TurnLost

    def take(self, work: Work, **shown: str) -> bool:
        try:
            with no_orphans():
                outcome, changes = self._work(work, shown), {"problem": "", "waiting_for": ""}
        except TurnLost:
            outcome, changes = Outcome.PAUSED, {}
        except NotYet as wait:
            outcome, changes = Outcome.WAITS, {"problem": "", "waiting_for": str(wait)}
        except InputError as error:
            outcome, changes = Outcome.FAILED, {"problem": str(error)}
        except OUTAGES as error:
            problem = getattr(error, "strerror", None) or str(error).partition("\n")[0]
            outcome, changes = Outcome.WAITS, {"problem": problem}
            if problem != self.job.problem:
                logger.warning("Job %s is held up: %s", self.job.pk, problem)
        except Exception as error:
            logger.exception("Job %s crashed.", self.job.pk)
            outcome, changes = Outcome.CRASHED, {}
            if self.tries > SUSPECT_TRIES:
                outcome, changes = Outcome.FAILED, {"problem": f"{type(error).__name__}; the server's log says more."}
        while True:  # Until this is stored, the lane belongs to a living worker, and nobody else would take it.
            try:
                self._end(outcome, {field: text.replace("\0", "") for field, text in changes.items()})
                return outcome is not Outcome.WAITS
            except OperationalError, InterfaceError:
                if connection.in_atomic_block:
                    raise
                connection.close()
                time.sleep(BEAT_SECONDS)
            except Exception:
                logger.exception("A turn of job %s could not be ended.", self.job.pk)
                Worker.objects.filter(pk=this_worker()).delete()  # Frees all that it holds. Its next beat restores it.
                return False

    def _work(self, work: Work, shown: dict[str, str]) -> Outcome:
        job, began = self.job, time.monotonic()
        if not job.running:
            raise TurnLost
        if self.tries > MAX_TRIES + SUSPECT_TRIES:  # A step that isolates its bad row has given that up before now.
            raise InputError("It stopped the worker again and again, perhaps for lack of memory.")
        if not job.step_began_at:
            self.report(step_began_at=timezone.now(), **shown)
        steps = work(self, **job.args)
        try:
            for count, _ in enumerate(steps or ()):
                if count == 0:
                    self._deadline = began + max(TURN_SECONDS, (time.monotonic() - began) / SET_UP_SHARE)
                elif self.over:
                    if not self._whole:
                        return Outcome.PAUSED
                    self.report()
                    self._deadline = time.monotonic() + TURN_SECONDS
        finally:
            if isinstance(steps, Generator):
                steps.close()
        return Outcome.ENDED

    @transaction.atomic
    def _end(self, outcome: Outcome, changes: dict[str, str]) -> None:
        job = self._job.select_for_update(no_key=True).first()
        release = {"worker": None, "tries": F("tries") - int(outcome is not Outcome.CRASHED)}
        left = sum(model._default_manager.filter(worker=this_worker()).update(**release) for model in self._claimed)
        if not (job and (lane := still_held(self._lane).first())):
            return
        if not job.running:
            lane.delete()
        elif outcome is Outcome.FAILED:
            lane.delete()
            job.lanes.filter(worker=None).delete()
            self._job.update(state=Job.State.FAILED, ended_at=timezone.now(), waiting_for="", **changes)
        elif outcome is Outcome.ENDED and not left:
            lane.delete()
            if not job.lanes.exists():
                _next_step(job)
        else:
            self._job.update(**changes)
            self._lane.update(**release)
            if outcome is not Outcome.WAITS:  # What waits is enqueued again at the next heartbeat.
                enqueue([lane])


def _next_step(job: Job) -> None:
    job.steps, job.problem, job.waiting_for = job.steps[1:], "", ""
    if job.steps:
        job.done, job.total, job.step_began_at = 0, 0, None
        job.save()
        enqueue([job.lanes.create()])
    else:
        job.state, job.ended_at = Job.State.FINISHED, timezone.now()
        job.save()
        requeue(next_in_line=True)  # Others may have waited for it.

"""The worker's job: claim an import, and carry it on for one turn."""

import logging
import socket
import time
from collections.abc import Callable

from django.db import DatabaseError
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from lesionweb.datasets.importing.finding import CaseFinder
from lesionweb.datasets.importing.masks import pair_masks
from lesionweb.datasets.importing.naming import make_cases
from lesionweb.datasets.importing.reading import read_files
from lesionweb.datasets.importing.steps import ClaimLost, State, Steps, saving
from lesionweb.datasets.importing.tables import apply_tables
from lesionweb.datasets.models import Import, ImportItem
from lesionweb.jobs.claims import claim, problem_of, this_worker
from lesionweb.jobs.models import MAX_TRIES
from segmentation.errors import InputError

TURN_SECONDS = 1.5
SET_UP_SHARE = 0.2
"""A turn begins by listing the files or cases again. It lasts until that is a small share of it, so time is linear."""

Stage = Import.Stage
type Watcher = Callable[[], object]

logger = logging.getLogger(__name__)


def work(only: int | None = None, watcher: Watcher | None = None) -> bool:
    return take_turn(working_imports(only).filter(method=""), _steps, watcher)


def working_imports(only: int | None = None) -> QuerySet[Import]:
    imports = Import.objects.filter(stage__in=Import.WORKING, stopped=False)
    return imports.filter(pk=only) if only else imports


def take_turn(imports: QuerySet[Import], steps: Callable[[Import], Steps], watcher: Watcher | None) -> bool:
    """Work on the import that has waited longest. With a `watcher`, go on to its end, and call that after each step."""
    busy = Import.objects.exclude(worker=None)
    here = imports.filter(Q(host__in=["", socket.gethostname()]) | ~Q(stage=Stage.READING))
    ids = claim(here.exclude(dataset__in=busy.values("dataset")).order_by(F("served_at").asc(nulls_first=True), "pk"))
    if not (intake := Import.objects.filter(pk__in=ids).select_related("dataset").first()):
        return False
    held = Import.objects.filter(pk=intake.pk, worker=this_worker())
    try:
        if busy.filter(dataset=intake.dataset_id).count() > 1:  # Two workers claimed at the same moment.
            held.update(tries=F("tries") - 1)
        elif intake.tries > MAX_TRIES + 1:
            held.update(stopped=True, problem="It stopped the worker several times, perhaps for lack of memory.")
        else:
            _run(steps(intake), watcher)
    except ClaimLost:
        pass
    except InputError as error:
        held.update(stopped=True, problem=str(error))
    except (OSError, DatabaseError) as error:
        # A full disk or a lost connection is not the files' fault: the work waits, and goes on once that is mended.
        logger.warning("Import %s is held up: %s", intake.pk, error)
        held.update(tries=0, problem=problem_of(error))
        return False
    except Exception:
        logger.exception("Import %s failed.", intake.pk)
    finally:
        held.update(worker=None, served_at=timezone.now())
    return True


def _run(steps: Steps, watcher: Watcher | None) -> None:
    began, allowed = time.monotonic(), 0.0
    for _ in steps:
        taken = time.monotonic() - began
        allowed = allowed or max(TURN_SECONDS, taken / SET_UP_SHARE)
        if watcher:
            watcher()
        elif taken > allowed:
            return


def _steps(intake: Import) -> Steps:
    if intake.stage == Stage.READING:
        yield from read_files(intake)
    if intake.stage == Stage.NAMING:
        yield from make_cases(intake)
    finder = CaseFinder(intake)
    # What earlier imports left waiting for a photo is paired here too.
    owners = intake.dataset.imports.filter(Q(pk=intake.pk) | Q(stage=Stage.DONE), method="")
    pending = ImportItem.objects.filter(state=State.PENDING)
    for owner in owners.filter(pk__in=pending.values("intake")).order_by("pk"):
        yield from pair_masks(intake, owner, finder)
        yield from apply_tables(intake, pending.filter(intake=owner, role=ImportItem.Role.TABLE).order_by("pk"), finder)
    finish(intake)


def finish(intake: Import) -> None:
    """End an import, unless an answer has come meanwhile and given it more to do."""
    with saving(intake):
        if not intake.items.filter(state=State.PENDING).exists():
            Import.objects.filter(pk=intake.pk).update(stage=Stage.DONE)

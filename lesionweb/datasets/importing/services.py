"""Begin, start, answer and discard imports."""

import os
import socket
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.text import Truncator

from lesionweb.accounts.models import User
from lesionweb.datasets.access import get_row
from lesionweb.datasets.activity import record
from lesionweb.datasets.deletion import delete_with_files
from lesionweb.datasets.importing.answers import check_answers
from lesionweb.datasets.importing.parts import check_complete
from lesionweb.datasets.models import Dataset, Import, ImportItem, Role
from lesionweb.jobs.control import start_job
from segmentation.errors import InputError
from segmentation.io.entries import printable

Stage, State = Import.Stage, ImportItem.State


def get_import(user: User, pk: int) -> Import:
    return get_row(user, Import.objects.all(), pk, Role.EDITOR)


def begin_import(
    *,
    dataset: Dataset,
    user: User | None = None,
    answers: Mapping[str, Any] | None = None,
    method: str = "",
    key: str = "",
    paths: Sequence[Path] = (),
) -> Import:
    """Open an import: of `paths` on this machine, or else of the files that `parts` is about to receive.

    An unfinished one with the same `key` or paths is carried on. For predictions, call `begin_predictions`.
    """
    where = [os.path.abspath(path) for path in paths]  # noqa: PTH100 (a link keeps the name that it was given)
    fields = {
        "dataset": dataset,
        "created_by": user,
        "method": method,
        "key": printable(key)[:100],
        "host": socket.gethostname() if paths else "",
    }
    checked = check_answers(answers or {})
    unfinished = Import.objects.filter(**fields, stage__in=Import.WORKING if paths else [Stage.UPLOADING])
    same = (each for each in unfinished.order_by("-pk") if each.paths == where and each.answers == checked)
    return (next(same, None) if key or paths else None) or Import.objects.create(**fields, paths=where, answers=checked)


def start_import(*, intake: Import) -> None:
    """Hand an import to the workers, once its files have arrived, or again after it stopped."""
    changes: dict[str, Any] = {"stopped": False, "problem": "", "tries": 0}
    if intake.stage == Stage.UPLOADING:
        if not intake.paths:
            check_complete(intake)
        changes |= {"stage": Stage.READING, "title": _title(intake), "started_at": timezone.now()}
    with transaction.atomic():
        if Import.objects.filter(pk=intake.pk, stage=intake.stage).update(**changes) and "title" in changes:
            what = f"the predictions {intake.method}, from " if intake.method else ""
            record(intake.created_by, intake.dataset, "imported", what + changes["title"])
        _start_job(intake)
    intake.refresh_from_db()


def answer_question(
    *, intake: Import, topic: str, group: str, answers: Mapping[str, Any], user: User | None = None
) -> None:
    """Answer one question for the masks that it is about, and take those up again."""
    checked = check_answers(answers)
    if topic not in checked:
        raise InputError("Choose an answer.")
    with transaction.atomic():
        current = Import.objects.select_for_update().get(pk=intake.pk)
        asked = intake.items.filter(state=State.ASKING, topic=topic, group=printable(group))
        for held in list(asked.order_by().values_list("answers", flat=True).distinct()):
            asked.filter(answers=held).update(state=State.PENDING, topic="", group="", answers=held | checked)
        if current.stage == Stage.DONE:
            Import.objects.filter(pk=intake.pk).update(stage=Stage.PAIRING, started_at=timezone.now())
        record(user, intake.dataset, "answered", f"{intake}: {', '.join(map(str, checked.values()))}")
        _start_job(intake)


def discard_import(*, intake: Import, user: User | None = None) -> None:
    """Stop an import, and drop its files that are not placed. Cases and references that it made stay."""
    with transaction.atomic():
        Import.objects.filter(pk=intake.pk).update(stage=Stage.DONE, worker=None, stopped=False, problem="")
        unplaced = intake.items.filter(state__in=[State.PENDING, State.WAITING, State.ASKING], reference=None)
        delete_with_files(intake.items.all() if intake.method and not intake.digest else unplaced)
        delete_with_files(intake.parts.all())
        if intake.stage != Stage.UPLOADING:
            record(user, intake.dataset, "discarded", f"the rest of {intake}")
        if not intake.items.exists():
            intake.delete()
        _start_job(intake)


def _start_job(intake: Import) -> None:
    start_job("lesionweb.evaluation.uploads.job.take_in", dataset=intake.dataset, args={"dataset": intake.dataset_id})


def _title(intake: Import) -> str:
    uploaded = (path.partition("/")[0] for path in intake.parts.values_list("path", flat=True).iterator())
    names = sorted({printable(Path(path).name) for path in intake.paths} or set(uploaded))
    shown = Truncator(", ".join(names[:3])).chars(170)
    return f"{shown} and {len(names) - 3:,} more" if len(names) > 3 else shown

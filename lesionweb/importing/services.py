"""Begin, start, answer and discard imports."""

import os
import socket
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils.text import Truncator

from lesionweb.accounts.models import User
from lesionweb.datasets.access import get_row, role_in
from lesionweb.datasets.activity import record
from lesionweb.datasets.models import Dataset, Import, ImportItem, Role
from lesionweb.datasets.models.imports import NOT_AS_NAMED
from lesionweb.datasets.references.raters import MAJORITY
from lesionweb.evaluation.configurations.services import check_name
from lesionweb.evaluation.models import Configuration
from lesionweb.importing.parts import check_complete
from lesionweb.jobs.control import cancel_job, resume_job, start_job
from lesionweb.storage.orphans import delete_with_files
from segmentation.errors import InputError
from segmentation.io.entries import printable
from segmentation.io.questions import Reading

Stage, State = Import.Stage, ImportItem.State

STEPS = [f"lesionweb.importing.job.{name}" for name in ("plan", "read", "place")]


def get_import(user: User, pk: int) -> Import:
    return get_row(user, Import.objects.select_related("job"), pk, Role.EDITOR)


def check_answers(given: Mapping[str, Any], dataset: Dataset, user: User | None) -> dict[str, Any]:
    """Return the answers among `given`, unless one is not valid, or not the user's to give."""
    reading = Reading.of(given)
    if reading.name.casefold() == MAJORITY:
        raise InputError(f"No rater or model can be called {MAJORITY!r}.")
    if reading.second_mask == "prediction":
        check_name(reading.name, dataset, uploaded=True)
    if reading.changed_photo.startswith("replace") and user and role_in(user, dataset) != Role.OWNER:
        raise InputError("Only an owner can replace a case's photo.")
    return reading.given()


def begin_import(
    *,
    dataset: Dataset,
    user: User | None = None,
    answers: Mapping[str, Any] | None = None,
    method: str | None = None,
    key: str = "",
    paths: Sequence[Path] = (),
) -> Import:
    """Open an import: of `paths` on this machine, or else of the files that `parts` is about to receive.

    With a `method`'s name, they are its next version's predictions. An unfinished import with the same `key` or paths
    is carried on.
    """
    where = [os.path.abspath(path) for path in paths]  # noqa: PTH100 (a link keeps the name that it was given)
    fields = {
        "dataset": dataset,
        "created_by": user,
        "method": "" if method is None else check_name(method, dataset, uploaded=True),
        "key": printable(key)[:100],
        "host": socket.gethostname() if paths else "",
    }
    checked = check_answers(answers or {}, dataset, user)
    unfinished = Import.objects.filter(**fields, stage=Stage.READING if paths else Stage.UPLOADING)
    same = (each for each in unfinished.order_by("-pk") if each.paths == where and each.answers == checked)
    return (next(same, None) if key or paths else None) or Import.objects.create(**fields, paths=where, answers=checked)


def start_import(*, intake: Import) -> None:
    """Hand an import to the workers, once its files have arrived, or again after it stopped."""
    if intake.stage == Stage.UPLOADING and not intake.paths:
        check_complete(intake)
    with transaction.atomic():
        current = Import.objects.select_for_update().get(pk=intake.pk)
        if current.stage == Stage.UPLOADING:
            current.stage, current.title = Stage.READING, _title(intake)
            current.save(update_fields=["stage", "title"])
            what = f"the predictions {intake.method}, from " if intake.method else ""
            record(intake.created_by, intake.dataset, "imported", what + current.title)
            start_work(current)
        elif current.job and current.stopped and current.stage == Stage.UNDONE:
            resume_job(current.job)
        elif current.stopped or (current.stage == Stage.READING and not current.working):
            start_work(current)
    intake.refresh_from_db()


def lock_of(intake: Import) -> str:
    return f"import {intake.dataset_id}"


def start_work(intake: Import) -> None:
    host = intake.host if intake.stage == Stage.READING else ""
    intake.job = start_job(*STEPS, dataset=intake.dataset, args={"intake": intake.pk}, lock=lock_of(intake), host=host)
    intake.save(update_fields=["job"])


def answer_question(
    *, intake: Import, topic: str, group: str, answers: Mapping[str, Any], user: User | None = None
) -> None:
    """Answer one question for the files that it is about, and take those up again."""
    checked = check_answers(answers, intake.dataset, user)
    if topic not in checked:
        raise InputError("Choose an answer.")
    checked = {key: checked[key] for key in ((topic, "name") if topic == "second_mask" else (topic,)) if key in checked}
    with transaction.atomic():
        current = Import.objects.select_for_update().get(pk=intake.pk)
        asked = intake.items.filter(state__in=[State.ASKING, State.WAITING], topic=topic, group=printable(group))
        if not (held := list(asked.order_by().values_list("answers", flat=True).distinct())):
            return  # It was answered a moment ago.
        changes: dict[str, Any] = {"state": State.PENDING, "step": ImportItem.Step.PLAN, "topic": "", "group": ""}
        if topic == "role" and checked[topic] != "skip":
            changes |= {"role": checked[topic], "declared": {"role": checked[topic]}}
        elif topic == "role":
            changes |= {"state": State.PASSED, "reason": NOT_AS_NAMED}
        for earlier in held:
            asked.filter(answers=earlier).update(**changes, answers=earlier | checked)
        record(user, intake.dataset, "answered", f"{intake}: {', '.join(map(str, checked.values()))}")
        start_work(current)
    intake.refresh_from_db()


def discard_import(*, intake: Import, user: User | None = None) -> None:
    """Stop an import, and drop its files that are not placed. Cases and references that it made stay."""
    with transaction.atomic():
        current = Import.objects.select_for_update().get(pk=intake.pk)
        if current.stage == Stage.UNDONE:
            return
        drop_unplaced(current)
        if current.stage != Stage.UPLOADING:
            record(user, intake.dataset, "discarded", f"the rest of {intake}")
        if not intake.items.exists():
            current.delete()


def drop_unplaced(intake: Import) -> None:
    for job in intake.dataset.jobs.filter(lock=lock_of(intake), args__intake=intake.pk):
        cancel_job(job)
    Import.objects.filter(pk=intake.pk).update(stage=Stage.DONE, job=None)
    intake.items.filter(state=State.PENDING, reference__isnull=False).update(state=State.IMPORTED)
    unplaced = intake.items.filter(state__in=[State.PENDING, State.WAITING, State.ASKING])
    # A table that waits for more cases has changed some already, which can still be undone.
    unplaced.filter(changes__has_key="attributes").update(state=State.IMPORTED, topic="")
    delete_with_files(intake.items.all() if intake.method and not intake.version else unplaced)
    delete_with_files(Configuration.objects.filter(pk__in=intake.configuration_ids, ready=False))
    delete_with_files(intake.parts.all())


def _title(intake: Import) -> str:
    uploaded = (path.partition("/")[0] for path in intake.parts.values_list("path", flat=True).iterator())
    names = sorted({printable(Path(path).name) for path in intake.paths} or set(uploaded))
    shown = Truncator(", ".join(names[:3])).chars(170)
    return f"{shown} and {len(names) - 3:,} more" if len(names) > 3 else shown

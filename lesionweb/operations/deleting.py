"""Delete a dataset. Its members lose it at once; its rows and files go a few cases at a time, as a job."""

import time

from django.db import transaction
from django.utils.text import Truncator

from lesionweb.accounts.models import User
from lesionweb.datasets.activity import record
from lesionweb.datasets.models import Dataset, ImportItem, Part, Reference
from lesionweb.evaluation.models import Prediction
from lesionweb.evaluation.runs.services import cancel_run
from lesionweb.jobs.claims import release_dead_workers
from lesionweb.jobs.control import cancel_job, start_job
from lesionweb.jobs.models import Job, Lane
from lesionweb.jobs.turns import NotYet, Steps, Turn, step
from lesionweb.storage.orphans import delete_with_files
from segmentation.errors import InputError
from segmentation.wording import counted

ROWS_AT_ONCE = 100
REQUEST_SECONDS = 1.5
"""The request that asks for a deletion works on it for this long."""


def what_goes(dataset: Dataset) -> dict[str, int]:
    """Count what a deletion would remove, by singular noun."""
    return {
        "photo": dataset.cases.count(),
        "reference mask": Reference.objects.filter(case__dataset=dataset).count(),
        "predicted mask": Prediction.objects.filter(case__dataset=dataset).count(),
        "run": dataset.runs.count(),
    }


def delete_dataset(*, dataset: Dataset, typed_name: str, by: User | None) -> bool:
    """Begin the deletion, and say whether it is already complete. Workers finish a large one."""
    if typed_name.split() != dataset.name.split():
        raise InputError("That is not the dataset's name, so nothing was deleted.")
    counts = ", ".join(counted(count, noun) for noun, count in what_goes(dataset).items())
    lock = f"deletion of dataset {dataset.pk}"
    with transaction.atomic():
        _stop_its_work(dataset)
        dataset.memberships.all().delete()
        if not Job.objects.filter(lock=lock, state=Job.State.RUNNING).exists():
            record(by, dataset, "deleted", f"the dataset, with {counts}")
            Dataset.objects.filter(pk=dataset.pk).update(name=f"{Truncator(dataset.name).chars(180)} (being deleted)")
            start_job(delete_rest, dataset=None, args={"dataset": dataset.pk}, lock=lock)
    release_dead_workers()
    deadline = time.monotonic() + REQUEST_SECONDS
    while time.monotonic() < deadline and not _is_worked_on(dataset):
        if _delete_batch(dataset):
            return True
    return False


@step("Deleting", unit="case")
def delete_rest(turn: Turn, *, dataset: int) -> Steps:
    if doomed := Dataset.objects.filter(pk=dataset).first():
        _stop_its_work(doomed)  # An admin can still have started some.
        if _is_worked_on(doomed):
            raise NotYet("Waiting for its import or run to stop")
        left = doomed.cases.count()
        total = turn.job.total or left
        turn.report(done=max(total - left, 0), total=total)
        yield
        while not _delete_batch(doomed):
            yield


def _stop_its_work(dataset: Dataset) -> None:
    for job in dataset.jobs.filter(state=Job.State.RUNNING):
        cancel_job(job)
    for run in dataset.runs.filter(ended_at=None):
        cancel_run(run)


def _is_worked_on(dataset: Dataset) -> bool:
    """A worker that is in the middle of a turn may have stored files without rows. It removes them as the turn ends."""
    return Lane.objects.filter(job__dataset=dataset, worker__isnull=False).exists()


@transaction.atomic
def _delete_batch(dataset: Dataset) -> bool:
    """Delete a few of the rows that may be many or, once those are gone, all the rest. Say whether it was that."""
    if not Dataset.objects.filter(pk=dataset.pk).select_for_update().exists():
        return True  # The request that began it and a worker may both be here.
    imported = (model.objects.filter(intake__dataset=dataset) for model in (Part, ImportItem))
    for rows in (dataset.cases.all(), *imported):
        if rows.exists():
            delete_with_files(rows[:ROWS_AT_ONCE])
            return False
    dataset.runs.all().delete()
    dataset.configurations.filter(slots=None).delete()  # Settings that other datasets' runs used must stay.
    delete_with_files(Dataset.objects.filter(pk=dataset.pk))
    return True

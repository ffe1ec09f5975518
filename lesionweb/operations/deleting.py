"""Delete a dataset. Its members lose it at once; its rows and files go a few cases at a time, as a job."""

import time

from django.db import transaction
from django.utils.text import Truncator

from lesionweb.accounts.models import User
from lesionweb.datasets.activity import record
from lesionweb.datasets.deletion import delete_with_files
from lesionweb.datasets.models import Dataset, ImportItem, Part, Reference
from lesionweb.evaluation.models import Prediction
from lesionweb.evaluation.runs import cancel_run
from lesionweb.jobs.claims import claim
from lesionweb.jobs.queue import wake_workers
from lesionweb.operations.models import Deletion
from segmentation.errors import InputError

ROWS_AT_ONCE = 100
TURN_SECONDS = 1.5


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
    counts = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in what_goes(dataset).items())
    with transaction.atomic():
        if Deletion.objects.get_or_create(dataset=dataset)[1]:
            record(by, dataset, "deleted", f"the dataset, with {counts}")
            Dataset.objects.filter(pk=dataset.pk).update(name=f"{Truncator(dataset.name).chars(180)} (being deleted)")
        dataset.memberships.all().delete()
        dataset.imports.update(stopped=True, worker=None)
        for run in dataset.runs.filter(ended_at=None):
            cancel_run(run)
    complete = _delete_some(dataset)
    wake_workers()
    return complete


def work() -> bool:
    for deletion in Deletion.objects.filter(pk__in=claim(Deletion.objects.all())).select_related("dataset"):
        try:
            _delete_some(deletion.dataset)
        finally:
            Deletion.objects.filter(pk=deletion.pk).update(worker=None, tries=0)
        return True
    return False


def _delete_some(dataset: Dataset) -> bool:
    deadline = time.monotonic() + TURN_SECONDS
    while time.monotonic() < deadline:
        with transaction.atomic():
            # The request that began it and a worker may both be here.
            if not Deletion.objects.select_for_update().filter(dataset=dataset.pk).exists() or _delete_batch(dataset):
                return True
    return False


def _delete_batch(dataset: Dataset) -> bool:
    """Delete a few of the rows that may be many or, once those are gone, all the rest. Say whether it was that."""
    imported = (model.objects.filter(intake__dataset=dataset) for model in (Part, ImportItem))
    for rows in (dataset.cases.all(), *imported):
        if rows.exists():
            delete_with_files(rows[:ROWS_AT_ONCE])
            return False
    dataset.runs.all().delete()
    dataset.configurations.filter(slots=None).delete()  # Settings that other datasets' runs used must stay.
    delete_with_files(Dataset.objects.filter(pk=dataset.pk))
    return True

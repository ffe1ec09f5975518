"""Fit the network to a lab's corrections as they come in, and start the remaining cases from that style."""

from contextlib import suppress

from django.db import transaction
from django.utils.text import Truncator

from lesionweb.accounts.models import User
from lesionweb.datasets.models import Dataset, Reference
from lesionweb.evaluation.configurations.services import at_current_version
from lesionweb.evaluation.models import Configuration, Tuning
from lesionweb.evaluation.tuning.job import keep_result, start_tuning
from segmentation.errors import InputError
from segmentation.methods import DEFAULT_METHOD

FIRST_FIT = 10
"""The corrections that the first fit waits for. It is repeated each time that they have doubled."""

BY_HAND = (Reference.Origin.EDITED, Reference.Origin.DRAWN, Reference.Origin.REDRAWN)


def fit_if_due(dataset: Dataset) -> None:
    corrections = dataset.cases.filter(reference__origin__in=BY_HAND).count()
    if corrections < FIRST_FIT:
        return
    with transaction.atomic():
        Dataset.objects.select_for_update(no_key=True).get(pk=dataset.pk)
        if dataset.tunings.filter(corrections__gt=corrections // 2).exists():
            return
        style = adopted_style(dataset)
        start_tuning(
            dataset=dataset,
            start=style.address if style and style.method == DEFAULT_METHOD else DEFAULT_METHOD,
            name=f"{Truncator(dataset.name).chars(90)} style",
            corrections=corrections,
        )


def open_offer(dataset: Dataset) -> Tuning | None:
    """Return the queue's latest fit, if it is still running or found a gain that nobody has answered."""
    fits = dataset.tunings.filter(corrections__gt=0).select_related("job").defer("fitted_on")
    latest = fits.order_by("pk").last()
    running = latest and latest.job and latest.job.running
    return latest if latest and latest.adopted is None and (running or latest.improved) else None


def adopted_style(dataset: Dataset) -> Configuration | None:
    adopted = dataset.tunings.filter(adopted=True).select_related("configuration").defer("fitted_on").first()
    with suppress(InputError):  # Its method has gone.
        return at_current_version(adopted.configuration) if adopted and adopted.configuration else None
    return None


@transaction.atomic
def answer_offer(tuning: Tuning, *, adopt: bool, user: User) -> None:
    """Start the queue from what a tuning found, or decline that."""
    if adopt:
        if not tuning.improved:
            raise InputError("This tuning has found nothing better to start from.")
        if not tuning.configuration:
            keep_result(tuning, user)
        tuning.dataset.tunings.filter(adopted=True).update(adopted=False)
    tuning.adopted = adopt
    tuning.save(update_fields=["adopted"])

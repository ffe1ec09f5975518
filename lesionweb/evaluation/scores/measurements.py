"""Measure lesions, each mask once."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import batched

from django.db import DatabaseError, transaction
from django.db.models import Q

from lesionweb.datasets.cases.photos import case_photo
from lesionweb.datasets.models import Case, Dataset, Reference
from lesionweb.datasets.models.masks import StoredMask
from lesionweb.evaluation.models import Measurement, Prediction
from segmentation.arrays import resize_mask
from segmentation.errors import InputError
from segmentation.lesions.measurements import MEASUREMENTS_VERSION, measure_lesion, rescaled

MASKS_AT_ONCE = 50

type Measured = dict[str, float | None]


def measure_each(
    outlines: Iterable[tuple[Case, StoredMask | None, str]], dataset: Dataset
) -> Iterator[tuple[Case, Measured, str, str]]:
    """Take cases, each with its mask or the reason that it has none. Yield each with its values, unit and a note.

    A case that has no mask or a damaged file has no values, and its note says why.
    """
    for batch in batched(outlines, MASKS_AT_ONCE):
        known, fresh, rows = _stored([mask for _, mask, _ in batch if mask]), [], []
        for case, mask, note in batch:
            values = known.get(_key(mask), {}) if mask else {}
            if mask and not values:
                try:
                    values = _measure(case, mask)
                    reference, prediction = _key(mask)
                    fresh.append(
                        Measurement(
                            reference_id=reference,
                            prediction_id=prediction,
                            version=MEASUREMENTS_VERSION,
                            values=values,
                        )
                    )
                except InputError as error:
                    note = str(error)
            scale = case.mm_per_pixel or dataset.mm_per_pixel
            rows.append((case, values and rescaled(values, scale or 1), "mm" if scale else "px", note))
        if fresh:
            # They can be measured again, so neither a full disk nor a case deleted meanwhile stops the caller.
            with suppress(DatabaseError), transaction.atomic():
                Measurement.objects.bulk_create(fresh, ignore_conflicts=True)
        yield from rows


def _measure(case: Case, stored: StoredMask) -> Measured:
    mask, shape = stored.read(), (case.height, case.width)
    return measure_lesion(case_photo(case).pixels, mask if mask.shape == shape else resize_mask(mask, shape))


def _key(mask: StoredMask) -> tuple[int | None, int | None]:
    return (mask.pk, None) if isinstance(mask, Reference) else (None, mask.pk)


def _stored(masks: list[StoredMask]) -> dict[tuple[int | None, int | None], Measured]:
    references, predictions = (
        [each.pk for each in masks if isinstance(each, kind)] for kind in (Reference, Prediction)
    )
    rows = Measurement.objects.filter(Q(reference__in=references) | Q(prediction__in=predictions))
    found = rows.filter(version=MEASUREMENTS_VERSION).values_list("reference", "prediction", "values")
    return {(reference, prediction): values for reference, prediction, values in found}

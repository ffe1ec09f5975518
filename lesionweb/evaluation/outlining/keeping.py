"""Store one method's outline of one case, and keep a photo of "Outline a photo" with the outline on its card."""

import hashlib
import math
from itertools import count
from pathlib import PurePosixPath

import numpy as np
from django.db import transaction

from lesionweb.accounts.models import User
from lesionweb.datasets.activity import record
from lesionweb.datasets.cases.photos import case_photo, new_case
from lesionweb.datasets.models import Case, Dataset
from lesionweb.datasets.references.revisions import correct_reference
from lesionweb.evaluation.configurations.services import helpers_of, method_of
from lesionweb.evaluation.models import Configuration, Prediction
from segmentation.arrays import Mask
from segmentation.io.entries import printable
from segmentation.segmenting import apply_method


def keep_photo(
    *,
    dataset: Dataset,
    user: User,
    filename: str,
    content: bytes,
    configuration: Configuration,
    mask: Mask,
    clicked: bool,
) -> tuple[Case, bool]:
    """Return the photo's case, and whether `mask` is its reference. It never displaces a person's own outline."""
    case = dataset.cases.filter(sha256=hashlib.sha256(content).hexdigest()).first()
    case = case or _add_case(dataset, user, filename, content)
    predict(case, configuration)
    present = case.reference
    if present and np.array_equal(present.read(), mask):
        return case, True
    if present and not (present.derived_from and present.author == user):
        return case, False
    method = helpers_of(configuration, assisted=clicked)
    correct_reference(case=case, mask=mask, rater=user, based_on=present, method=method, accepted=not clicked)
    return case, True


def _add_case(dataset: Dataset, user: User, filename: str, content: bytes) -> Case:
    stem = printable(PurePosixPath(filename).stem)[:400]
    case = new_case(dataset=dataset, name=stem, content=content, filename=filename, attributes={})
    with transaction.atomic():
        Dataset.objects.select_for_update(no_key=True).get(pk=dataset.pk)
        names = (f"{stem} ({number})" if number > 1 else stem for number in count(1))
        case.name = next(name for name in names if not dataset.cases.filter(name=name).exists())
        case.save()
        record(user, dataset, "kept the photo", case.name)
    return case


def predict(case: Case, configuration: Configuration) -> Prediction:
    """Return the stored prediction, made now if there is none. Later runs reuse it."""
    if stored := case.predictions.filter(configuration=configuration).first():
        return stored
    method = method_of(configuration)
    found = apply_method(case_photo(case), method, method.defaults)
    confidence = found.confidence if found.confidence is not None and math.isfinite(found.confidence) else None
    made = Prediction.from_mask(found.mask, configuration=configuration, case=case, confidence=confidence)
    Prediction.objects.bulk_create([made], ignore_conflicts=True)  # A run may have got there first.
    return case.predictions.get(configuration=configuration)

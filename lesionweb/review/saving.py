"""Store what is on an editor's screen as what it truly is: a confirmation, an accepted outline or a correction."""

from contextlib import suppress

import numpy as np

from lesionweb.accounts.models import User
from lesionweb.datasets.models import Case, Reference
from lesionweb.datasets.references.revisions import (
    confirm_reference,
    correct_reference,
    drawing_shape,
    restore_reference,
)
from lesionweb.evaluation.configurations.services import helpers_of
from lesionweb.evaluation.models import Prediction
from lesionweb.review.notes import FLAG
from lesionweb.review.offers import fit_if_due
from segmentation.arrays import Mask, Shape, resize_mask
from segmentation.errors import InputError


def read_at(stored: Reference | Prediction, shape: Shape) -> Mask:
    mask = stored.read()
    return mask if mask.shape == shape else resize_mask(mask, shape)


def save_mask(
    *,
    case: Case,
    mask: Mask,
    user: User,
    based_on: Reference | None,
    start: Reference | Prediction | None,
    assisted: bool = False,
    guided: bool = False,
) -> Reference:
    """Make `mask` the reference, and return that. It began as `start`.

    It is `assisted` if the network drew a part, and `guided` if a method's outline was in view.

    Raise StaleEdit if someone saved another mask after `based_on`.
    """
    if case.reference == based_on and mask.shape != drawing_shape(based_on or case):
        raise InputError("The mask is not of the reference's size. Reload the page; your draft is kept.")
    # This also makes it safe to send a save again whose answer was lost.
    if case.reference and holds(case.reference, mask):
        saved = confirm_reference(reference=case.reference, user=user)
    elif isinstance(start, Prediction):
        accepted = np.array_equal(read_at(start, mask.shape), mask)
        method = helpers_of(start.configuration, assisted=assisted and not accepted)
        saved = correct_reference(case=case, mask=mask, rater=user, based_on=based_on, method=method, accepted=accepted)
    elif start and holds(start, mask):
        saved = restore_reference(revision=start, rater=user, based_on=based_on)
    else:
        method, guided = helpers_of(None, assisted=assisted), guided or case.predictions.exists()
        saved = correct_reference(
            case=case, mask=mask, rater=user, based_on=based_on, started_from=start, method=method, guided=guided
        )
    case.tags.filter(text=FLAG).delete()
    with suppress(InputError):  # Such as a name that is taken. That must not fail a save.
        fit_if_due(case.dataset)
    return saved


def holds(stored: Reference, mask: Mask) -> bool:
    return stored.area == np.count_nonzero(mask) and np.array_equal(stored.read(), mask)

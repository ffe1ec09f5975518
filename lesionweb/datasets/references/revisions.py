"""Correct and restore references. Each change is a new revision."""

from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import QuerySet

from lesionweb.accounts.models import User
from lesionweb.datasets.activity import record
from lesionweb.datasets.models import Case, Confirmation, Reference
from lesionweb.datasets.references.raters import MAJORITY, compare_raters, rater_name
from segmentation.errors import InputError

if TYPE_CHECKING:
    from segmentation.arrays import Mask, Shape


class StaleEdit(InputError):
    """Someone saved `latest` while this edit was being made."""

    def __init__(self, latest: Reference | None) -> None:
        super().__init__("Someone changed this case's reference in the meantime. Look at theirs, then try again.")
        self.latest = latest


def drawing_shape(sized: Case | Reference) -> Shape:
    """Return the size of a reference, at which it is corrected, or of a photo, at which a new mask is drawn."""
    return sized.height, sized.width


def own_drawings(rater: User) -> QuerySet[Reference]:
    """Return the masks that a user drew from nothing, oldest first. They give away no one else's."""
    return Reference.objects.filter(author=rater, origin=Reference.Origin.DRAWN).order_by("pk")


def confirm_reference(*, reference: Reference, user: User) -> Reference:
    """Note that someone looked at a reference and kept it."""
    if reference.author_id != user.pk or reference.origin == Reference.Origin.IMPORTED:
        with transaction.atomic():
            if Confirmation.objects.get_or_create(reference=reference, defaults={"user": user})[1]:
                record(user, reference.case.dataset, "confirmed a reference", reference.case.name)
    return reference


def correct_reference(
    *,
    case: Case,
    mask: Mask,
    rater: User,
    based_on: Reference | None,
    started_from: Reference | None = None,
    method: str = "",
    accepted: bool = False,
    guided: bool = False,
) -> Reference:
    """Store a new revision and put it in force; raise StaleEdit if someone saved one after `based_on`.

    Say what the mask began as: the revision `started_from`, the output of `method`, both, or neither. `accepted`
    means that it is the method's output unchanged, and `guided` that a method's outline was in view.
    """
    name, origin = rater_name(rater), Reference.Origin.ACCEPTED if accepted else Reference.Origin.EDITED
    own_drawing = started_from and started_from.rater == name and started_from.origin == Reference.Origin.DRAWN
    if not method and (started_from is None or own_drawing):
        others = case.references.exclude(pk__in=own_drawings(rater))  # The editor shows them.
        origin = Reference.Origin.REDRAWN if guided or others.exists() else Reference.Origin.DRAWN
    earlier = started_from.derived_from if started_from else ""
    revision = Reference.from_mask(
        mask,
        case=case,
        rater=name,
        author=rater,
        parent=started_from or based_on,
        origin=origin,
        derived_from=(earlier if method in earlier else f"{earlier} and {method}" if earlier else method)[:200],
    )
    return _put_in_force(revision, based_on, "accepted an outline" if accepted else "corrected a reference")


def restore_reference(*, revision: Reference, rater: User, based_on: Reference | None) -> Reference:
    """Put a copy of any revision in force; raise StaleEdit if someone saved one after `based_on`."""
    # Choosing a rater's present mask, or the majority, must not count as one more vote for it.
    outdated = revision.case.references.filter(rater=revision.rater, pk__gt=revision.pk).exists()
    copy = Reference(
        **{field: getattr(revision, field) for field in ("case", "width", "height", "area", "outline", "derived_from")},
        mask=revision.mask.name,
        rater=rater_name(rater) if outdated and revision.rater not in ("", MAJORITY) else revision.rater,
        author=rater,
        parent=revision,
        origin=Reference.Origin.RESTORED,
    )
    return _put_in_force(copy, based_on, "restored a reference")


def draw_blind(*, case: Case, mask: Mask, rater: User, based_on: Reference | None) -> Reference:
    """Store a rater's own mask beside the reference, which stays in force. `based_on` is their last one."""
    revision = Reference.from_mask(
        mask, case=case, rater=rater_name(rater), author=rater, parent=based_on, origin=Reference.Origin.DRAWN
    )
    with transaction.atomic():
        Case.objects.select_for_update().get(pk=case.pk)
        if (latest := own_drawings(rater).filter(case=case).last()) != based_on:
            raise StaleEdit(latest)
        revision.save()
        record(rater, case.dataset, "drew blind", case.name)
    compare_raters(case)
    return revision


def _put_in_force(revision: Reference, based_on: Reference | None, action: str) -> Reference:
    case = revision.case
    with transaction.atomic():
        if (latest := Case.objects.select_for_update().get(pk=case.pk).reference) != based_on:
            raise StaleEdit(latest)
        revision.save()
        case.reference = revision
        case.save(update_fields=["reference"])
        record(revision.author, case.dataset, action, case.name)
    compare_raters(case)
    return revision

"""Several raters of one case: their majority, and how well they agree."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.db.models import Avg, Count, Max, QuerySet

from lesionweb.accounts.models import User
from lesionweb.datasets.models import Agreement, Case, Reference
from lesionweb.jobs.turns import Steps, Turn, step
from lesionweb.storage.files import Damaged

if TYPE_CHECKING:
    from segmentation.arrays import Mask

MAJORITY = "majority"
"""The rater of the masks that most raters agree on."""

Origin = Reference.Origin
CORRECTIONS = (Origin.EDITED, Origin.ACCEPTED)


@dataclass(frozen=True)
class PairAgreement:
    """Two raters' mean overlap, over the `count` cases that both have drawn."""

    first: str
    second: str
    independent: bool
    count: int
    jaccard: float
    dice: float

    @property
    def label(self) -> str:
        return f"{self.first or 'Imported reference'} and {self.second}"


def rater_name(user: User) -> str:
    return f"{user.username} (user)" if user.username.casefold() == MAJORITY else user.username


def rater_agreement(cases: QuerySet[Any]) -> list[PairAgreement]:
    """Summarise each pair of raters over cases, or case ids. Masks that began as another get rows of their own."""
    pairs = Agreement.objects.filter(case__in=cases).values_list("first", "second", "independent")
    means = pairs.annotate(Count("pk"), Avg("jaccard"), Avg("dice")).order_by("-independent", "first", "second")
    return [PairAgreement(*row) for row in means]


def opinions(revisions: Sequence[Reference]) -> list[Reference]:
    """Return each rater's latest mask, of a case's revisions in the order that they were made.

    The imported mask counts as a rater's until someone corrects it. Restoring it withdraws the corrections.
    """
    reverted = max((each.pk for each in revisions if each.origin == Origin.RESTORED and not each.rater), default=0)
    standing = [each for each in revisions if each.pk > reverted or each.origin not in CORRECTIONS]
    latest = {each.rater: each for each in standing if each.rater != MAJORITY}
    corrected = {each.parent_id for each in standing if each.origin in CORRECTIONS}
    return [latest[rater] for rater in sorted(latest) if rater or latest[rater].pk not in corrected]


def independent_opinions(revisions: Sequence[Reference]) -> list[Reference]:
    """Return each rater's latest mask that owes nothing to another. No later correction takes it back."""
    latest = {each.rater: each for each in revisions if _own_work(each)}
    return [latest[rater] for rater in sorted(latest)]


def compare_raters(case: Case) -> None:
    """Bring a case's majority and agreements up to date. Call it after storing a mask, outside any transaction."""
    while True:
        revisions = list(case.references.defer("outline").order_by("pk"))
        voters = opinions(revisions)
        previous = next((each for each in reversed(revisions) if each.rater == MAJORITY), None)
        if len(voters) < 2 and not (voters and previous):
            return
        independent = independent_opinions(revisions)
        masks = _at_one_size(list(dict.fromkeys([*voters, *independent])))
        majority = _new_majority(case, voters, [masks[each] for each in voters], previous)
        dependent = (pair for pair in combinations(voters, 2) if not all(map(_own_work, pair)))
        agreements = _agreements(case, [*combinations(independent, 2), *dependent], masks)
        with transaction.atomic():
            Case.objects.select_for_update().get(pk=case.pk)
            if case.references.aggregate(newest=Max("pk"))["newest"] != revisions[-1].pk:
                continue  # Another rater saved while these masks were read.
            if majority:
                majority.save()
            case.agreements.all().delete()
            Agreement.objects.bulk_create(agreements)
            return


def _at_one_size(voters: list[Reference]) -> dict[Reference, Mask]:
    from segmentation.arrays import resize_mask

    shape = max((each.height, each.width) for each in voters)
    return {
        each: each.read() if (each.height, each.width) == shape else resize_mask(each.read(), shape) for each in voters
    }


def _new_majority(case: Case, voters: list[Reference], masks: list[Mask], last: Reference | None) -> Reference | None:
    """Return the pixels that more than half of the raters marked, unsaved, unless `last` is already that."""
    import numpy as np

    votes = np.zeros(masks[0].shape, np.min_scalar_type(len(masks)))
    for each in masks:
        votes += each
    mask = votes > len(masks) // 2
    derived_from = next((each.derived_from for each in voters if each.derived_from), "")
    if last and last.derived_from == derived_from and np.array_equal(last.read(), mask):
        return None
    return Reference.from_mask(
        mask, case=case, rater=MAJORITY, parent=last, origin=Origin.MAJORITY, derived_from=derived_from
    )


def _agreements(case: Case, pairs: list[tuple[Reference, Reference]], masks: dict[Reference, Mask]) -> list[Agreement]:
    from segmentation.metrics.bits import pack
    from segmentation.metrics.overlap import count_pixels, overlap_metrics

    agreements, bits = [], {each: pack(mask) for each, mask in masks.items()}
    for first, second in pairs:
        values = overlap_metrics(count_pixels(bits[first], bits[second], masks[first].size))
        agreements.append(
            Agreement(
                case=case,
                first=first.rater,
                second=second.rater,
                independent=_own_work(first) and _own_work(second),
                jaccard=float(values["jaccard"]),
                dice=float(values["dice"]),
            )
        )
    return agreements


def _own_work(mask: Reference) -> bool:
    while mask.origin == Origin.RESTORED and mask.parent and mask.parent.rater == mask.rater:
        mask = mask.parent
    return mask.origin in (Origin.IMPORTED, Origin.DRAWN) and not mask.derived_from


@step("Comparing raters")
def recompare(turn: Turn, *, after: int) -> Steps:
    rated = Case.objects.filter(pk__in=Reference.objects.filter(rater=MAJORITY).values("case")).order_by("pk")
    while case := rated.filter(pk__gt=after).first():
        with suppress(Damaged):
            compare_raters(case)
        after = case.pk
        with turn.saving(args={"after": after}):
            pass
        yield

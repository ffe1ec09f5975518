"""The cases that wait for a person's decision, in the order to take them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from django.db.models import F, Q, QuerySet

from lesionweb.datasets.cases.filters import CaseFilter
from lesionweb.datasets.models import Case, Confirmation, Dataset, Reference, Tag
from lesionweb.evaluation.models import Run
from lesionweb.evaluation.scores.stored import scores_of
from lesionweb.review.notes import FLAG
from segmentation.errors import InputError
from segmentation.results.attributes import Flags, Indices

PARTS = ("outlines", "references")
"""Cases without a reference, and cases with one."""


@dataclass(frozen=True)
class Step:
    """Where a case stands in a queue."""

    left: int
    count: int
    previous: int | None
    """The case before it, decided or not, so that a slip of the finger can be put right."""
    next: int | None
    """The next case that waits. Those that were skipped come round again."""


@dataclass(frozen=True, eq=False)
class Queue:
    cases: Indices
    waits: Flags

    @classmethod
    def of_editor(cls, part: str, dataset: Dataset, run: Run | None, case_filter: CaseFilter) -> Self:
        """One of `PARTS`, the most doubtful first by a run's results, or without a run by name."""
        if part not in PARTS:
            raise InputError(f"There is no queue of {part!r}. Choose from: {', '.join(PARTS)}.")
        cases = case_filter.apply(dataset.cases.all())
        if run:
            ranked = scores_of(run).queue(part)
            ids = ranked[np.isin(ranked, list(cases.values_list("pk", flat=True)))] if case_filter else ranked
        else:
            # A case stays in its part when a person gives it a reference, so that they can step back to it.
            imported = Q(pk__in=Reference.objects.filter(origin=Reference.Origin.IMPORTED, rater="").values("case"))
            ids = _by_name(cases.filter(imported if part == "references" else ~imported))
        if not len(ids):
            return cls(ids, np.zeros(0, bool))
        # Those that are decided are asked for, as they are few while the queue is long.
        made = Reference.objects.filter(case__dataset=dataset, case__reference=F("pk"))
        decided = (
            made.exclude(origin=Reference.Origin.IMPORTED).values_list("case", flat=True),
            Confirmation.objects.filter(
                reference__case__dataset=dataset, reference__case__reference=F("reference")
            ).values_list("reference__case", flat=True),
            Tag.objects.filter(case__dataset=dataset, text=FLAG).values_list("case", flat=True),
        )
        return cls(ids, ~np.isin(ids, [pk for some in decided for pk in some]))

    @classmethod
    def of_rater(cls, dataset: Dataset, drawn: QuerySet[Reference]) -> Self:
        """Every case in a random order, waiting unless it is one of those `drawn`."""
        cases = np.array(dataset.cases.order_by("blind_id").values_list("pk", flat=True), np.intp)
        return cls(cases, ~np.isin(cases, list(drawn.values_list("case", flat=True))))

    @cached_property
    def waiting(self) -> list[int]:
        return list(self.cases[self.waits].tolist())

    def step(self, case: Case) -> Step:
        found = np.flatnonzero(self.cases == case.pk)
        at = int(found[0]) if len(found) else -1
        ahead = np.roll(self.cases, -at - 1)[np.roll(self.waits, -at - 1)]
        following = next((int(pk) for pk in ahead if pk != case.pk), None)
        return Step(len(ahead), len(self.cases), int(self.cases[at - 1]) if at > 0 else None, following)


def _by_name(cases: QuerySet[Case]) -> Indices:
    return np.array(cases.order_by("name").values_list("pk", flat=True), np.intp)

"""The cases that wait for a person's decision, in the order to take them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from django.db.models import Q, QuerySet

from lesionweb.datasets.filters import CaseFilter
from lesionweb.datasets.models import Case, Dataset, Reference, Tag
from lesionweb.evaluation.models import Run
from lesionweb.evaluation.scores import Flags, Indices
from lesionweb.review.doubt import doubts_of
from lesionweb.review.notes import FLAG
from segmentation.errors import InputError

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
            ranked = getattr(doubts_of(run), part)
            ids = ranked[np.isin(ranked, list(cases.values_list("pk", flat=True)))] if case_filter else ranked
        else:
            # A case stays in its part when a person gives it a reference, so that they can step back to it.
            imported = Q(pk__in=Reference.objects.filter(origin=Reference.Origin.IMPORTED, rater="").values("case"))
            ids = _by_name(cases.filter(imported if part == "references" else ~imported))
        if not len(ids):
            return cls(ids, np.zeros(0, bool))
        unseen = Q(reference=None) | Q(reference__origin=Reference.Origin.IMPORTED, reference__confirmation=None)
        waiting = cases.filter(unseen).exclude(pk__in=Tag.objects.filter(text=FLAG).values("case"))
        return cls(ids, np.isin(ids, list(waiting.values_list("pk", flat=True))))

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

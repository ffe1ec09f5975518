"""What an import came to, for the page, the command line and the API alike."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, groupby
from typing import Any

from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet

from lesionweb.datasets.models import Case, Import, ImportItem
from lesionweb.importing.items import PLACED, Role, State
from segmentation.io.plan import describe_rules
from segmentation.io.questions import CHOICES, Question, Reading
from segmentation.wording import counted

MOST_SHOWN = 20
REPORT_HEADER = ("file", "line", "kind", "outcome", "case", "reason")


@dataclass(frozen=True)
class OpenQuestion:
    """One question about `count` files of an import, of which `example` is the first."""

    topic: str
    group: str
    count: int
    example: ImportItem

    @property
    def options(self) -> list[str]:
        return self.example.options or list(CHOICES.get(self.topic, ()))

    @property
    def flags(self) -> str:
        return Question(self.topic, "", tuple(self.example.options)).flags()


def open_questions(items: QuerySet[ImportItem], state: str = State.ASKING, most: int = 12) -> list[OpenQuestion]:
    sets = items.filter(state=state).exclude(topic="").order_by().values("intake", "topic", "group")
    rows = list(sets.annotate(count=Count("pk"), first=Min("pk")).order_by("-count", "first")[:most])
    examples = ImportItem.objects.select_related("case__reference", "intake").in_bulk([row["first"] for row in rows])
    return [OpenQuestion(row["topic"], row["group"], row["count"], examples[row["first"]]) for row in rows]


class Summary:
    def __init__(self, intake: Import) -> None:
        self.intake = intake
        self.items = intake.items.all()

    @cached_property
    def _counts(self) -> list[tuple[str, str, int]]:
        return list(self.items.order_by().values_list("state", "role").annotate(Count("pk")))

    def count(self, *states: str, role: str | None = None) -> int:
        return sum(count for state, kind, count in self._counts if state in states and role in (None, kind))

    @cached_property
    def questions(self) -> list[OpenQuestion]:
        """Its own, and those about earlier masks that its photos have just been paired with."""
        intake = self.intake
        paired = Exists(ImportItem.objects.filter(case=OuterRef("case"), intake=intake))
        alike = ImportItem.objects.filter(intake__in=intake.dataset.imports.filter(method=""))
        return open_questions(self.items if intake.method else alike.filter(Q(intake=intake) | paired))

    @cached_property
    def offers(self) -> list[OpenQuestion]:
        """Masks that wait for a photo although a namesake is there, with which the user may pair them anyway."""
        return open_questions(self.items, State.WAITING)

    def rules(self) -> list[str]:
        paired = self.items.exclude(rule="").order_by().values_list("rule").annotate(Count("pk"))
        return describe_rules(Counter(dict(paired)))

    def pairs(self) -> QuerySet[ImportItem]:
        """The masks that were placed, and the photos that came without one."""
        placed = self.items.filter(state__in=PLACED)
        shown = Q(role__in=[Role.MASK, Role.CASE])
        if self.count(*PLACED, role=Role.PHOTO) > self.count(*PLACED, role=Role.MASK) or self._bare_count:
            shown |= Q(role=Role.PHOTO) & ~Q(case__in=placed.filter(role=Role.MASK).values("case"))
        return placed.filter(shown).prefetch_related("case__reference").order_by("pk")

    @cached_property
    def _bare_count(self) -> int:
        """How many of its photos have no reference."""
        if not (bare := self.intake.dataset.cases.filter(reference=None)).exists():
            return 0
        return self.items.filter(role=Role.PHOTO, state__in=PLACED, case__in=bare).count()

    def left_out(self) -> QuerySet[ImportItem]:
        unplaced = self.items.filter(state__in=[State.REFUSED, State.WAITING]).exclude(role=Role.TABLE, state="waiting")
        return unplaced.order_by("state", "pk").only("intake", "path", "state", "reason")

    def remarks(self) -> list[str]:
        """What there is to say about files that were placed, such as that they mended a stored one."""
        remarked = self.items.filter(reason__gt="").exclude(role=Role.TABLE).order_by()
        rows = remarked.values_list("state", "reason").annotate(Count("pk"), Min("path"))
        return [
            f"{path}{f' and {count - 1:,} more' * (count > 1)}: {reason}"
            for state, reason, count, path in rows
            if state in PLACED
        ]

    def passed_over(self) -> list[dict[str, Any]]:
        reasons = self.items.filter(state=State.PASSED).values("reason")
        return [dict(row) for row in reasons.annotate(count=Count("pk"), path=Min("path")).order_by("-count")]

    def tables(self) -> QuerySet[ImportItem]:
        return (
            self.items.filter(role=Role.TABLE, state__in=[*PLACED, State.PENDING, State.WAITING, State.ASKING])
            .exclude(topic="encoding")
            .defer("changes")
            .order_by("pk")
        )

    @cached_property
    def duplicated(self) -> list[str]:
        """The hashes of photos that several cases have, and of which this import brought at least one."""
        cases, photos = self.intake.dataset.cases, self.items.filter(role=Role.PHOTO)
        # As one query, PostgreSQL takes minutes over this until it has analysed the rows that were just imported.
        repeated = {row["sha256"] for row in cases.values("sha256").annotate(count=Count("pk")).filter(count__gt=1)}
        return sorted(repeated.intersection(photos.values_list("sha256", flat=True))) if repeated else []

    def duplicates(self, most: int | None = MOST_SHOWN) -> Iterator[list[Case]]:
        """Yield the cases of each of those photos."""
        for hashes in batched(self.duplicated[:most], 500):
            cases = self.intake.dataset.cases.filter(sha256__in=hashes).order_by("sha256", "name")
            yield from (list(twins) for _, twins in groupby(cases, key=lambda case: case.sha256))

    @cached_property
    def replicates(self) -> list[str]:
        placed = self.items.filter(state__in=PLACED)
        return sorted(placed.order_by().values_list("replicate", flat=True).distinct())

    def missing(self) -> QuerySet[Case]:
        """The cases that lack a prediction in at least one replicate."""
        placed = self.items.filter(state__in=PLACED).order_by().values("case")
        whole = placed.annotate(count=Count("pk")).filter(count__gte=len(self.replicates)).values("case")
        return self.intake.dataset.cases.exclude(pk__in=whole).order_by("name")

    def sentences(self) -> list[str]:
        if self.intake.stage == Import.Stage.UNDONE:
            return ["This import has been undone."]
        lines = self._of_predictions() if self.intake.method else self._of_cases()
        remarks = {
            "Already there": self.count(State.UNCHANGED),
            "Waiting for a photo": self.count(State.WAITING, role=Role.MASK),
            "Waiting for an answer": self.count(State.ASKING),
            "Could not be used": self.count(State.REFUSED),
            "Passed over": self.count(State.PASSED),
        }
        return [*lines, *(f"{remark}: {counted(count, 'file')}." for remark, count in remarks.items() if count)]

    def _of_cases(self) -> list[str]:
        new, masks = (self.count(State.IMPORTED, role=role) for role in (Role.PHOTO, Role.MASK))
        for changes in self.items.filter(role=Role.CASE, state=State.IMPORTED).values_list("changes", flat=True):
            new, masks = new + changes.get("made", 0), masks + bool(changes.get("references"))
        lines = [f"{counted(new, 'new case')} and {counted(masks, 'new mask')}."]
        if bare := self._bare_count:
            lines.append(f"Without a reference: {counted(bare, 'photo')}.")
        return lines

    def _of_predictions(self) -> list[str]:
        intake = self.intake
        if not intake.version:
            return [f"{intake.method} cannot be used yet."]
        count = self.count(*PLACED)
        lines = [f"{intake.method}, version {intake.version}: {counted(count, 'prediction')}."]
        if len(self.replicates) > 1:
            lines.append(f"{len(self.replicates)} replicates: {', '.join(self.replicates[:20])}.")
        stored = intake.dataset.configurations.filter(name=intake.method, version=str(intake.version))
        lines.append(Reading.of(stored.values_list("params", flat=True).first() or intake.answers).describe())
        if missing := self.missing().count():
            some = ", ".join(self.missing().values_list("name", flat=True)[:3]) + (", …" if missing > 3 else "")
            lines.append(f"Missing: {counted(missing, 'case')} ({some}).")
        return lines

    def rows(self) -> Iterator[tuple[object, ...]]:
        """Yield every file, unused row, duplicate and missing prediction, under `REPORT_HEADER`."""
        columns = self.items.order_by("pk").values_list(
            "path", "role", "state", "case__name", "reason", "strays", "rule"
        )
        for path, role, state, case, reason, strays, rule in columns.iterator():
            yield path, None, role, State(state).label, case, reason or rule
            yield from ((path, line, "row", "not used", name, why) for line, name, why in strays)
        for first, *others in self.duplicates(None):
            yield from (("", None, "photo", "duplicate", each.name, f"The same as {first.name}.") for each in others)
        if self.intake.version:
            for name in self.missing().values_list("name", flat=True).iterator():
                yield "", None, "mask", "missing", name, "It has no score."

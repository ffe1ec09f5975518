"""Compare raters again on every case, after an upgrade has changed which pairs are kept. A migration starts it."""

from contextlib import suppress

from lesionweb.datasets.files import Damaged
from lesionweb.datasets.models import Case, Reference
from lesionweb.datasets.raters import MAJORITY, compare_raters
from lesionweb.jobs.turns import Steps, Turn, step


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

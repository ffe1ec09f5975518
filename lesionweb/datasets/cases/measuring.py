"""Give measured attributes to the cases that were stored before there were any."""

from django.db.models import QuerySet

from lesionweb.datasets.cases.photos import thumbnail_pixels
from lesionweb.datasets.models import Case
from lesionweb.jobs.turns import Steps, Turn, step
from lesionweb.storage.files import Damaged

BATCH_SIZE = 200


def unmeasured_cases() -> QuerySet[Case]:
    return Case.objects.exclude(attributes__has_key="dark_frame")


@step("Measuring skin tone and artefacts", unit="photo")
def measure_cases(turn: Turn, *, after: int = 0) -> Steps:
    from segmentation.lesions.appearance import measure_appearance

    yield
    while cases := list(unmeasured_cases().filter(pk__gt=after).order_by("pk").only("thumbnail")[:BATCH_SIZE]):
        measured, after = {}, cases[-1].pk
        for case in cases:
            try:
                measured[case.pk] = measure_appearance(thumbnail_pixels(case))
            except Damaged:
                continue  # `verify` names it.
        with turn.saving(advance=len(cases), args={"after": after}):
            fresh = list(Case.objects.select_for_update().filter(pk__in=measured).only("attributes", "dataset"))
            for case in fresh:
                case.attributes = measured[case.pk] | case.attributes
            Case.objects.bulk_update(fresh, ["attributes"])
        yield

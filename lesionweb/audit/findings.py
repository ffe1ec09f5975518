"""Read findings: for the page, as CSV, and beside a verdict."""

from collections.abc import Iterable, Iterator

from django.db.models import Count, Q, QuerySet

from lesionweb.audit.models import Finding
from lesionweb.datasets.models import Dataset
from segmentation.spreadsheets import csv_stream


def findings_of(datasets: Iterable[Dataset], among: Iterable[Dataset]) -> QuerySet[Finding]:
    """Return the findings that touch `datasets` and name no case outside `among`."""
    touching = Finding.objects.filter(Q(case__dataset__in=datasets) | Q(other__dataset__in=datasets))
    within = touching.filter(Q(other=None) | Q(other__dataset__in=among), case__dataset__in=among)
    return within.select_related("case__dataset", "other__dataset").order_by("pk")


def counts_of(findings: QuerySet[Finding]) -> list[tuple[str, int]]:
    """Count each kind, the gravest first."""
    counts = dict(findings.order_by().values_list("kind").annotate(Count("pk")))
    return [(kind, counts[kind]) for kind in Finding.Kind.values if kind in counts]


def findings_csv(findings: QuerySet[Finding]) -> Iterator[bytes]:
    """Two more columns name the datasets, where there are several."""
    ends = findings.order_by().values_list("case__dataset", "other__dataset").distinct()
    several = len({pk for pair in ends for pk in pair if pk}) > 1
    fields = {"case": "case__name", "other": "other__name", "finding": "kind"}
    fields |= {"dataset": "case__dataset__name", "other_dataset": "other__dataset__name"} if several else {}
    return csv_stream(fields, findings.values_list(*fields.values()).iterator())


def leaking_cases(dataset: Dataset) -> set[int]:
    """Return the ids of the cases whose photo, patient or lesion is in another split too."""
    leaks = Finding.objects.filter(case__dataset=dataset, kind__in=Finding.LEAKS)
    return {pk for pair in leaks.values_list("case", "other") for pk in pair if pk}

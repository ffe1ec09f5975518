"""Audit datasets, as a job, and store what is found."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from lesionweb.audit.models import Audit, Finding
from lesionweb.datasets.cases.photos import thumbnail_pixels
from lesionweb.datasets.models import Case, Dataset, Reference
from lesionweb.jobs.control import start_job
from lesionweb.jobs.models import Job
from lesionweb.jobs.turns import Turn, step
from lesionweb.storage.files import Damaged

Kind = Finding.Kind
SHARED = {"patient_id": Kind.PATIENT, "lesion_id": Kind.LESION}


@transaction.atomic
def start_audit(datasets: Sequence[Dataset]) -> Job:
    """Audit datasets, each alone and against the others. The job belongs to the first."""
    args = {"datasets": list(dict.fromkeys(each.pk for each in datasets))}
    audit = Audit.objects.select_for_update().get_or_create(dataset=datasets[0])[0]
    if not (audit.job and audit.job.running and audit.job.args == args):
        audit.job = start_job(audit_step, dataset=datasets[0], args=args)
        audit.save(update_fields=["job"])
    return audit.job


def is_current(dataset_id: int) -> bool:
    """Whether the last audit saw the photos, splits and ids that the dataset has now."""
    return Audit.objects.filter(dataset=dataset_id, digest=_digest(dataset_id)).exists()


@step("Auditing", unit="photo", whole=True)
def audit_step(turn: Turn, *, datasets: list[int]) -> None:
    audit(turn, datasets)


def audit(turn: Turn, datasets: list[int]) -> None:
    """Replace the findings within and between these datasets."""
    digests = {pk: _digest(pk) for pk in datasets}
    rows = Case.objects.filter(dataset__in=datasets)
    cases = list(rows.only("dataset", "thumbnail", "attributes").order_by("dataset", "name"))
    findings = [*_copies(turn, cases), *_leaks(cases), *_broken_references(datasets)]
    with turn.saving():
        Finding.objects.filter(Q(other=None) | Q(other__dataset__in=datasets), case__dataset__in=datasets).delete()
        left = {None, *rows.values_list("pk", flat=True)}
        Finding.objects.bulk_create((each for each in findings if {each.case_id, each.other_id} <= left), 1000)
        for dataset in Dataset.objects.filter(pk__in=datasets):
            ended = {"ended_at": timezone.now(), "digest": digests[dataset.pk]}
            Audit.objects.update_or_create(dataset=dataset, defaults=ended)


def _digest(dataset_id: int) -> str:
    seen = ["pk", "sha256", *(f"attributes__{name}" for name in ("split", *SHARED))]
    rows = Case.objects.filter(dataset=dataset_id).order_by("pk").values_list(*seen)
    return hashlib.sha256(repr(list(rows)).encode()).hexdigest()


def _copies(turn: Turn, cases: list[Case]) -> Iterator[Finding]:
    from segmentation.audit.copies import find_copies
    from segmentation.audit.spectra import SIDE, miniature

    def counted(label: str, items: Sequence[Any]) -> Iterator[Any]:
        for done, item in enumerate(items):
            if done % 200 == 0:
                turn.report(label=label, unit="photo", done=done, total=len(items))
            yield item

    readable, miniatures = [], []
    for case in counted("Reading photos", cases):
        try:
            miniatures.append(miniature(thumbnail_pixels(case, 2 * SIDE)))
            readable.append(case)
        except Damaged:
            yield Finding(kind=Kind.DAMAGED, case=case)
    for copy in find_copies(miniatures, lambda places: counted("Looking for copies", places)):
        case, other = readable[copy.first], readable[copy.second]
        if case.dataset_id != other.dataset_id:
            kind = Kind.COPY_ACROSS_DATASETS
        else:
            kind = (
                Kind.COPY if case.attributes.get("split") == other.attributes.get("split") else Kind.COPY_ACROSS_SPLITS
            )
        yield Finding(kind=kind, case=case, other=other)


def _leaks(cases: list[Case]) -> Iterator[Finding]:
    from segmentation.audit.leaks import shared_across_splits

    for dataset in {case.dataset_id for case in cases}:  # Two clinics' patient 7 are two people.
        own = [case for case in cases if case.dataset_id == dataset]
        for attribute, kind in SHARED.items():
            pairs = shared_across_splits([case.attributes for case in own], attribute)
            yield from (Finding(kind=kind, case=own[one], other=own[other]) for one, other in pairs)


def _broken_references(datasets: list[int]) -> Iterator[Finding]:
    from segmentation.audit.leaks import FULL, is_fragmented

    in_force = Case.objects.filter(dataset__in=datasets).values("reference")
    for reference in Reference.objects.filter(pk__in=in_force).iterator():
        try:
            if not reference.area:
                yield Finding(kind=Kind.EMPTY, case_id=reference.case_id)
            elif reference.area >= FULL * reference.width * reference.height:
                yield Finding(kind=Kind.FULL, case_id=reference.case_id)
            elif len(reference.outline) != 1 and is_fragmented(reference.read()):
                yield Finding(kind=Kind.FRAGMENTED, case_id=reference.case_id)
        except Damaged:
            yield Finding(kind=Kind.DAMAGED, case_id=reference.case_id)

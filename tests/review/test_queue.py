import numpy as np
import pytest

from benchmarks.cases import isic_cases
from benchmarks.swapped_references import masks_of, swap
from lesionweb.datasets.cases.filters import CaseFilter
from lesionweb.datasets.models import Case
from lesionweb.evaluation.models import Configuration, Prediction
from lesionweb.evaluation.runs.services import start_run
from lesionweb.review.queue import Queue
from segmentation.io.masks import read_mask
from tests.factories import add_case, do_all_work, set_reference
from tests.review.sending import columns, send


def run_of(dataset, cases):
    """Score given masks. `cases` maps a name to its reference, each method's mask, and the last one's confidence."""
    count = len(next(iter(cases.values()))[1])
    methods = [Configuration.objects.create(name=n, label=n, fingerprint=n, dataset=dataset) for n in "AB"[:count]]
    for name, (reference, masks, confidence) in cases.items():
        case = add_case(dataset, name, reference=reference)
        for method, mask in zip(methods, masks, strict=True):
            rated = confidence if method == methods[-1] else None
            Prediction.from_mask(mask, case=case, configuration=method, confidence=rated).save()
    run = start_run(dataset=dataset, configurations=methods)
    do_all_work()
    run.refresh_from_db()
    return run


def waiting(part, dataset, run):
    return [Case.objects.get(pk=pk).name for pk in Queue.of_editor(part, dataset, run, CaseFilter()).waiting]


@pytest.fixture
def run(dataset):
    left, middle, right, nothing = columns(0, 30), columns(50, 80), columns(98, 128), columns(0, 0)
    return run_of(
        dataset,
        {
            "agreed": (left, [left, left], 0.1),
            "hard": (left, [middle, right], 0.1),
            "one right": (left, [columns(0, 28), right], 0.1),
            "wrong": (left, [right, right], 0.9),
            "confident": (False, [left, right], 0.9),
            "no lesion found": (False, [left, nothing], None),
            "doubtful": (False, [left, left], 0.4),
        },
    )


def test_queue_starts_where_methods_agree_against_the_reference(dataset, run):
    assert waiting("references", dataset, run) == ["wrong", "hard", "agreed", "one right"]


def test_queue_without_references_starts_with_the_least_confident(dataset, run):
    assert waiting("outlines", dataset, run) == ["no lesion found", "doubtful", "confident"]


def test_queue_takes_agreement_for_confidence_where_no_method_rates_itself(dataset):
    cases = {
        name: (False, [columns(0, 60), columns(0, stop)], None) for name, stop in {"a": 60, "b": 10, "c": 40}.items()
    }
    assert waiting("outlines", dataset, run_of(dataset, cases)) == ["b", "c", "a"]


def test_queue_without_a_run_goes_by_name(owner_client, dataset, run):
    assert waiting("outlines", dataset, None) == ["confident", "doubtful", "no lesion found"]
    assert "4 left" in owner_client.get(f"/datasets/{dataset.pk}/review/?run=").text


def test_queue_drops_what_is_decided_and_returns_to_what_was_skipped(owner_client, dataset, run):
    wrong, hard, agreed, last = (dataset.cases.get(name=name) for name in waiting("references", dataset, run))
    send(owner_client, hard, hard.reference.read())
    owner_client.post(f"/cases/{agreed.pk}/edit/flag/")
    step = owner_client.get(f"/cases/{last.pk}/edit/?queue=references&run={run.pk}").context["step"]
    assert (step.left, step.previous, step.next) == (2, agreed.pk, wrong.pk)
    send(owner_client, agreed, np.ones((96, 128), bool))
    assert not agreed.tags.exists()
    assert waiting("references", dataset, run) == ["wrong", "one right"]


@pytest.mark.soak
def test_queue_finds_24_of_30_swapped_references_in_its_first_60(dataset, real_data):
    cases = isic_cases(real_data / "isic2017" / "test")
    swapped, source = swap(len(cases), seed=0)
    methods = [Configuration.objects.create(name=n, label=n, fingerprint=n) for n in ("dsnet", "unet", "skinfpn")]
    rows = [Case(dataset=dataset, name=each.name, width=256, height=192) for each in cases]  # No photo is needed.
    for row, at in zip(Case.objects.bulk_create(rows), source, strict=True):
        set_reference(row, read_mask(cases[at].reference))
    for method in methods:
        pairs = zip(masks_of(method.name, cases), rows, strict=True)
        Prediction.objects.bulk_create(Prediction.from_mask(m, case=row, configuration=method) for m, row in pairs)
    run = start_run(dataset=dataset, configurations=methods)
    do_all_work()
    run.refresh_from_db()
    first = Queue.of_editor("references", dataset, run, CaseFilter()).waiting[:60]
    assert (len(rows), run.failed_count) == (600, 0)
    assert sum(rows[at].pk in first for at in swapped) >= 24

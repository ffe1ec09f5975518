import sqlite3

import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from lesionweb.datasets.cases.filters import one_of
from lesionweb.evaluation.runs.job import store_missing_results
from lesionweb.evaluation.scores import stored as scores
from lesionweb.evaluation.scores.measurements import measure_each
from lesionweb.evaluation.scores.stored import scores_of
from lesionweb.jobs.control import start_job
from segmentation.statistics import comparison, subgroups
from tests.factories import do_all_work, finished_run
from tests.reports.rectangles import add_cases, get, upload


@pytest.fixture
def run(dataset, monkeypatch):
    monkeypatch.setattr(scores, "QUICK_CASES", 0)
    add_cases(dataset, 10)
    return finished_run(dataset, upload(dataset, "a", range(21, 31)).name, upload(dataset, "b", [20] * 10).name)


def test_first_visits_read_the_stored_table_and_compute_no_test(owner_client, run, monkeypatch):
    monkeypatch.setattr(comparison, "compare", None)
    monkeypatch.setattr(subgroups, "find_gaps", None)
    with CaptureQueriesContext(connection) as queries:
        assert b"is better than b" in get(owner_client, "compare", run)
        get(owner_client, "tables", run)
        assert scores_of(run).queue("references").size == 10
    assert not [each for each in queries if '"evaluation_score"' in each["sql"]]


def test_a_run_of_an_older_release_gets_its_table_from_a_worker_or_its_first_reader(owner_client, run):
    stored = dict(run.columns.values_list("name", "content"))
    for store in (lambda: (start_job(store_missing_results, dataset=None), do_all_work()), lambda: scores_of(run)):
        run.columns.all().delete()
        store()
        assert dict(run.columns.values_list("name", "content")) == stored


def test_a_deleted_case_leaves_the_stored_table(owner_client, dataset, run):
    dataset.cases.filter(name="ISIC_0000000").delete()
    assert not run.columns.exists()
    assert "9 cases" in owner_client.get(reverse("review:gallery", args=[run.pk])).text
    assert len(scores_of(dataset.runs.get())) == 9


def test_any_number_of_ids_are_one_parameter(dataset):
    (case,) = add_cases(dataset, 1)
    most = sqlite3.connect(":memory:").getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER)
    assert list(dataset.cases.filter(pk__in=one_of(range(min(most, 300_000) + case.pk + 1)))) == [case]


def test_a_mask_is_measured_once_and_follows_the_scale_of_today(dataset):
    first, lost = add_cases(dataset, 2)
    default_storage.delete(lost.photo.name)

    def measured():
        outlines = [(case, case.reference, "") for case in (first, lost)]
        return [(values.get("area"), unit, note) for _, values, unit, note in measure_each(outlines, dataset)]

    assert measured() == [(800, "px", ""), (None, "px", "The stored photo is missing.")]
    default_storage.delete(first.photo.name)
    dataset.mm_per_pixel = 0.5
    assert measured()[0] == (200, "mm", "")

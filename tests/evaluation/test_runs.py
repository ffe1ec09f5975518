import numpy as np
import pytest
from django.http import QueryDict

from lesionweb.datasets.cases.filters import CaseFilter
from lesionweb.evaluation.configurations.services import configure
from lesionweb.evaluation.models import Prediction, Result, Run, Score
from lesionweb.evaluation.runs.services import cancel_run, repeat_run, start_run
from lesionweb.jobs.foreground import work_once
from lesionweb.jobs.turns import Turn
from segmentation.errors import InputError
from tests.factories import add_case, do_all_work, finished_run, set_reference


def jaccards(run):
    return {r.run_case.case.name: r.score and r.score.values["jaccard"] for r in run.results.all()}


def test_run_scores_each_case_as_the_overlap_of_its_stored_masks(dataset):
    case = add_case(dataset, "a")
    run = finished_run(dataset, "otsu")
    found, truth = run.results.get().prediction.read(), case.reference.read()
    assert run.state == "finished"
    assert jaccards(run) == {"a": pytest.approx((found & truth).sum() / (found | truth).sum())}


def test_case_without_a_reference_is_outlined_and_not_scored(dataset):
    add_case(dataset, "a", reference=False)
    result = finished_run(dataset, "otsu").results.get()
    assert (result.prediction.area > 0, result.score, result.error) == (True, None, "")


def test_scoring_happens_at_the_size_of_the_reference(dataset):
    add_case(dataset, "a", reference=np.ones((192, 256), bool))
    values = finished_run(dataset, "otsu").results.get().score.values
    assert values["tp"] + values["fn"] == 192 * 256


def test_running_again_reuses_predictions_and_scores(dataset):
    add_case(dataset, "a")
    first, second = finished_run(dataset, "otsu"), finished_run(dataset, "otsu", "threshold")
    assert (Prediction.objects.count(), Score.objects.count()) == (2, 2)
    assert second.results.get(configuration__name="otsu").score == first.results.get().score


def test_a_finished_run_keeps_its_scores_and_a_rescore_segments_nothing(dataset):
    case = add_case(dataset, "a")
    run = finished_run(dataset, "otsu")
    before = jaccards(run)
    set_reference(case, run.results.get().prediction.read())
    case.photo.storage.delete(case.photo.name)
    again = repeat_run(run)
    do_all_work()
    assert (jaccards(run), run.changed_count) == (before, 1)
    assert (jaccards(again), again.changed_count) == ({"a": 1}, 0)


def test_a_run_pins_attributes(dataset):
    case = add_case(dataset, "a", split="test")
    run = finished_run(dataset, "otsu")
    case.attributes = {"split": "train"}
    case.save()
    assert CaseFilter((("split", "test"),)).apply(run.results.all(), via="run_case").count() == 1


def test_a_run_can_score_against_one_rater(dataset):
    case = add_case(dataset, "a")
    theirs = set_reference(case, np.ones((96, 128), bool), rater="B")
    set_reference(case, np.zeros((96, 128), bool))
    assert finished_run(dataset, "otsu", rater="B").cases.get().reference == theirs


def test_a_cancelled_run_gets_no_more_results(dataset, monkeypatch):
    monkeypatch.setattr(Turn, "over", True)
    for number in range(3):
        add_case(dataset, f"c{number}", seed=number)
    run = start_run(dataset=dataset, configurations=[configure("otsu")])
    work_once()
    cancel_run(run)
    do_all_work()
    run.refresh_from_db()
    assert (run.state, run.done_count, Result.objects.count()) == ("cancelled", 1, 1)


def test_a_short_run_is_not_kept_waiting_by_a_long_one(dataset, monkeypatch):
    monkeypatch.setattr(Turn, "over", True)
    for number in range(6):
        add_case(dataset, f"c{number}", seed=number)
    long = start_run(dataset=dataset, configurations=[configure("otsu")])
    work_once()
    short = start_run(dataset=dataset, configurations=[configure("otsu")], case_filter=CaseFilter(search="c5"))
    for _ in range(3):
        work_once()
    assert [Run.objects.get(pk=run.pk).state for run in (long, short)] == ["running", "finished"]


def test_cases_that_a_configuration_was_fitted_on_are_marked_under_any_of_their_names(dataset):
    for seed, name in enumerate(["train/isic_0000007_downsampled", "ISIC_0000008", "renamed"]):
        last = add_case(dataset, name, seed=seed)
    configure("otsu", name="mine", dataset=dataset, fitted_on=["ISIC_0000007", last.sha256])
    fitted = finished_run(dataset, "mine").results.filter(fitted=True)
    assert {result.run_case.case.name for result in fitted} == {"train/isic_0000007_downsampled", "renamed"}


def test_a_filter_that_matches_nothing_is_refused(dataset):
    add_case(dataset, "a", split="test")
    with pytest.raises(InputError, match="No case of Synthetic has split = tset"):
        finished_run(dataset, "otsu", case_filter=CaseFilter.from_query(QueryDict("where=split=tset")))


def test_stored_references_and_configurations_cannot_be_edited(dataset):
    for row in (add_case(dataset, "a").reference, configure("otsu")):
        with pytest.raises(TypeError, match="never changes"):
            row.save()


def test_deleting_a_dataset_takes_its_runs_and_a_deleted_case_is_counted(dataset):
    case = add_case(dataset, "a")
    add_case(dataset, "b", seed=1)
    run = finished_run(dataset, "otsu")
    case.delete()
    assert run.deleted_count == 1
    dataset.delete()
    assert not (Run.objects.exists() or Prediction.objects.exists() or Score.objects.exists())

import re
from io import StringIO

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from lesionweb.datasets.models import Dataset
from lesionweb.evaluation.configurations.services import resolve, saved_configurations
from lesionweb.evaluation.models import Configuration
from lesionweb.evaluation.runs.services import start_run
from lesionweb.importing.services import discard_import
from lesionweb.importing.summary import Summary
from segmentation.errors import InputError
from tests.factories import do_all_work, finished_run
from tests.importing import answer, import_files, outcomes, upload_files, worked_on
from tests.made_up import disc, jaccard, mask, npy, photo, saved, write, zipped

TRUTH, GUESS = disc(), disc(radius=0.2)
NAMES = ["a", "b", "c", "d"]


@pytest.fixture(autouse=True)
def cases(dataset):
    photos = {f"{name}.jpg": photo(at) for at, name in enumerate(NAMES)}
    import_files(dataset, photos | {f"{name}_mask.png": mask(TRUTH) for name in NAMES})


def jaccards(run):
    return [each.score.values["jaccard"] for each in run.results.order_by("run_case__case__name")]


def test_predictions_are_scored_like_a_method_and_a_missing_one_is_counted(dataset):
    files = {f"{name}_pred.png": mask(GUESS) for name in ["a", "b", "c", "stranger"]}
    intake = import_files(dataset, files, method="mine")
    assert outcomes(intake)["stranger_pred.png"] == "refused"
    assert "Missing: 1 case (d)" in " ".join(Summary(intake).sentences())
    run = finished_run(dataset, "mine")
    assert jaccards(run) == pytest.approx([jaccard(TRUTH, GUESS)] * 3 + [0])
    assert (run.failed_count, run.missing_count) == (0, 1)


@pytest.mark.parametrize(("threshold", "expected"), [(None, GUESS), (0.3, TRUTH)])
def test_probability_maps_are_cut_at_the_stated_threshold(dataset, threshold, expected):
    probabilities = np.where(GUESS, 0.9, np.where(TRUTH, 0.4, 0.1)) + np.random.default_rng(0).uniform(
        0, 0.05, TRUTH.shape
    )
    files = {"a.npy": npy(probabilities), "b.png": saved((probabilities * 255).astype(np.uint8))}
    import_files(dataset, files, method="mine", threshold=threshold)
    (configuration,) = resolve("mine", dataset)
    assert configuration.params == {"threshold": threshold or 0.5}
    assert [np.array_equal(each.read(), expected) for each in configuration.predictions.all()] == [True, True]


def test_square_prediction_is_kept_at_its_size_and_scored_at_the_references(dataset):
    import_files(dataset, {"a.png": mask(TRUTH.repeat(4, axis=0).repeat(3, axis=1))}, method="mine")
    assert resolve("mine", dataset)[0].predictions.get().read().shape == (192, 192)
    assert jaccards(finished_run(dataset, "mine"))[0] == 1


@pytest.mark.parametrize(
    ("pattern", "replicates"),
    [
        ("fold{fold}/{name}.png", [""]),
        ("seed{seed}/{name}.png", ["seed1", "seed2"]),
        ("{name}_pred_seed{seed}.png", ["seed1", "seed2"]),
        ("fold{fold}/seed_{seed}/masks/{name}.png", ["seed_1", "seed_2"]),
        ("unet_{seed}/fold{fold}/{name}.png", ["unet_1", "unet_2"]),
        ("fold{seed}/{name}.png", ["fold1", "fold2"]),
    ],
)
def test_folds_make_one_method_and_seeds_its_replicates(dataset, pattern, replicates):
    paths = (pattern.format(name=name, fold=at // 2, seed=seed) for at, name in enumerate(NAMES) for seed in (1, 2))
    import_files(dataset, {"out.zip": zipped(dict.fromkeys(paths, mask(GUESS)))}, method="mine")
    found = resolve("mine", dataset)
    assert [(each.replicate, each.predictions.count()) for each in found] == [(name, 4) for name in replicates]


def test_two_models_in_one_upload_are_not_averaged_as_replicates(dataset):
    files = {f"{model}/{name}.png": mask(GUESS) for model in ("unet", "fpn") for name in NAMES}
    intake = import_files(dataset, files, method="mine")
    assert intake.stopped and "several sets of predictions (fpn, unet)" in intake.job.problem
    assert not Configuration.objects.exists()


def test_case_in_two_folds_is_not_chosen_by_chance(dataset):
    paths = ["fold1/a.png", "fold1/b.png", "fold2/b.png", "fold2/c.png", "fold2/d.png"]
    intake = import_files(dataset, dict.fromkeys(paths, mask(GUESS)), method="mine")
    assert [item.path for item in Summary(intake).left_out()] == ["fold1/b.png", "fold2/b.png"]


def test_new_upload_is_a_new_version_and_old_runs_keep_theirs(dataset):
    def upload(drawn):
        return import_files(dataset, {f"{name}.png": mask(drawn) for name in NAMES}, method="mine").version

    assert upload(GUESS) == 1
    old = finished_run(dataset, "mine")
    assert (upload(GUESS), upload(TRUTH), upload(GUESS), upload(TRUTH)) == (1, 2, 3, 4)
    assert jaccards(finished_run(dataset, "mine")) == [1] * 4
    assert jaccards(old) == pytest.approx([jaccard(TRUTH, GUESS)] * 4)


def test_two_versions_can_be_compared_in_one_run(dataset):
    for drawn in (GUESS, TRUTH):
        import_files(dataset, {f"{name}.png": mask(drawn) for name in NAMES}, method="mine")
    run = start_run(dataset=dataset, configurations=[*resolve("mine@1", dataset), *resolve("mine@2", dataset)])
    do_all_work()
    means = run.results.values_list("configuration__label", "score__values__jaccard").order_by("configuration")
    assert dict(means) == {"mine": pytest.approx(jaccard(TRUTH, GUESS)), "mine v2": 1}


def test_flipped_predictions_are_shown_both_ways_and_the_answer_is_recorded(dataset, owner_client):
    intake = import_files(dataset, {f"{name}.png": mask(TRUTH[:, ::-1]) for name in NAMES}, method="mine")
    assert not saved_configurations(dataset, None)
    page = owner_client.get(intake.get_absolute_url()).text
    assert len(set(re.findall(r'class="prediction" d="([^"]+)"', page))) == 2
    answer(intake, saved_as="flipped-horizontally")
    run = finished_run(dataset, "mine")
    assert jaccards(run) == [1] * 4
    assert resolve("mine", dataset)[0].params["saved_as"] == "flipped-horizontally"


def test_method_appears_only_once_its_questions_are_answered(dataset):
    intake = import_files(dataset, {f"{name}.png": mask(~GUESS) for name in NAMES}, method="mine")
    assert not saved_configurations(dataset, None)
    answer(intake, lesion="black")
    assert jaccards(finished_run(dataset, "mine")) == pytest.approx([jaccard(TRUTH, GUESS)] * 4)


def test_discarded_upload_leaves_no_half_method(dataset):
    import_files(dataset, {"turned.jpg": photo(9, orientation=3)})
    intake = import_files(dataset, {"a.png": mask(GUESS), "turned.png": mask(GUESS)}, method="mine")
    assert Configuration.objects.get().predictions.count() == 1
    discard_import(intake=intake)
    do_all_work()
    assert not Configuration.objects.exists()


def test_predictions_wait_for_photos_that_are_still_being_imported(dataset):
    intake = upload_files(dataset, {"e.png": mask(GUESS)}, method="mine")
    upload_files(dataset, {"e.jpg": photo(9)})
    assert outcomes(worked_on(intake)) == {"e.png": "imported"}


def test_name_of_a_built_in_method_is_refused(dataset):
    with pytest.raises(InputError, match="built-in"):
        upload_files(dataset, {"a.png": mask()}, method="Threshold")


def command(*args):
    out = StringIO()
    call_command(*map(str, args), stdout=out, stderr=out)
    return out.getvalue()


def test_command_names_the_flag_that_answers_its_question(dataset, tmp_path):
    args = ["import_predictions", write(tmp_path / "p", {"a.png": mask(~GUESS)}), "--dataset=synthetic", "--name=mine"]
    with pytest.raises(CommandError, match=r"p/a\.png: The mask is white around a black middle.*--lesion black"):
        command(*args)
    assert "mine, version 1: 1 prediction." in command(*args, "--lesion=black", "--report", tmp_path / "report.csv")
    assert (tmp_path / "report.csv").read_text().count("missing") == 3


def test_command_that_imports_nothing_leaves_no_dataset(tmp_path):
    with pytest.raises(CommandError, match=r"x\.zip: The zip archive is damaged"):
        command("import_dataset", write(tmp_path, {"x.zip": b"PK"}) / "x.zip", "--dataset=New")
    assert not Dataset.objects.filter(name="New").exists()


@pytest.mark.soak
def test_published_predictions_import_as_they_are(real_data, tmp_path):
    command("import_dataset", real_data / "isic2017/test", "--dataset=ISIC")
    command("import_predictions", real_data / "predictions/dsnet", "--dataset=ISIC", "--name=dsnet")
    scores = jaccards(finished_run(Dataset.objects.get(name="ISIC"), "dsnet"))
    assert (len(scores), np.mean(scores)) == (600, pytest.approx(0.765, abs=0.003))

import csv
import io

import pytest
from django.core.management import call_command
from PIL import Image

import segmentation
from lesionweb.evaluation.models import Configuration
from segmentation.synthetic import draw_lesion
from tests.factories import add_case, finished_run


@pytest.fixture
def imported(installation, tmp_path):
    """Four photos larger than the base size, and what the library makes of each."""
    folder, expected = tmp_path / "photos", {}
    folder.mkdir()
    for seed in range(4):
        pixels, truth = draw_lesion(seed, (600, 1100))
        Image.fromarray(pixels).save(folder / f"c{seed}.jpg")
        Image.fromarray(truth).save(folder / f"c{seed}_segmentation.png")
        found = segmentation.segment(folder / f"c{seed}.jpg", method="threshold")
        expected[f"c{seed}"] = (found & truth).sum() / (found | truth).sum()
    installation.run("import_dataset", folder, "--dataset", "Drawn")
    return expected


def test_evaluate_prints_the_summary_and_writes_the_scores_that_the_library_gives(installation, imported, tmp_path):
    out = tmp_path / "scores.csv"
    done = installation.run("evaluate", "drawn", "--method", "threshold", "--workers", 2, "--csv", out)
    with out.open() as file:
        rows = list(csv.DictReader(file))
    assert {row["case"]: float(row["jaccard"]) for row in rows} == pytest.approx(imported)
    assert {row["method"] for row in rows} == {"threshold"}
    assert f"{sum(imported.values()) / 4:.3f}" in done.stdout


def test_bad_input_ends_a_command_with_one_line(installation):
    done = installation.run("evaluate", "Nothing", check=False)
    assert done.returncode == 1
    assert done.stderr == "CommandError: There is no dataset called 'Nothing'. Import one first.\n"


def test_createsuperuser_works_on_a_new_data_folder(tmp_path):
    from tests.installation import Installation

    fresh = Installation(tmp_path / "new", DJANGO_SUPERUSER_PASSWORD="a long pass phrase")
    assert "created" in fresh.run("createsuperuser", "--noinput", "--username", "admin", "--email", "").stdout


def test_tune_repeats_with_its_seed_never_loses_to_the_defaults_and_remembers_its_cases(dataset):
    for seed, split in enumerate(["train", "train", "test"]):
        add_case(dataset, f"c{seed}", seed=seed, split=split)
    options = ["--method", "threshold", "--where", "split=train", "--trials", "6"]
    for name in ("first", "second"):
        call_command("tune", "Synthetic", *options, "--name", name, stdout=io.StringIO())
    run = finished_run(dataset, "first", "threshold")
    fitted = run.results.filter(fitted=True)
    untuned = run.results.filter(configuration__name="threshold", run_case__attributes__split="train")
    assert sorted(fitted.values_list("run_case__case__name", flat=True)) == ["c0", "c1"]
    assert sum(r.score.values["jaccard"] for r in fitted) >= sum(r.score.values["jaccard"] for r in untuned)
    assert Configuration.objects.get(name="first").params == Configuration.objects.get(name="second").params

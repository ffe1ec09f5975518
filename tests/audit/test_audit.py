import csv
import io

import numpy as np
import pytest
from django.core.management import call_command
from PIL import Image

from lesionweb.accounts.models import User
from lesionweb.audit.models import Finding
from lesionweb.datasets.cases.measuring import measure_cases
from lesionweb.datasets.cases.photos import new_case
from lesionweb.datasets.models import Role
from lesionweb.datasets.services import create_dataset
from lesionweb.jobs.control import start_job
from segmentation.synthetic import draw_lesion
from tests.factories import add_case, do_all_work, finished_run, png

SHAPE = (192, 256)


def add_photo(dataset, name, content, **attributes):
    new_case(dataset=dataset, name=name, content=content, filename="photo.png", attributes=attributes).save()


def add_mirrored(dataset, name, seed, **attributes):
    add_photo(dataset, name, png(np.fliplr(draw_lesion(seed, SHAPE)[0])[4:, 6:]), **attributes)


def audited(tmp_path, *names):
    call_command("audit", *names, csv=tmp_path / "audit.csv", stdout=io.StringIO())
    return list(map(tuple, csv.reader((tmp_path / "audit.csv").read_text("utf-8-sig").splitlines())))


def test_it_finds_copies_leaks_and_broken_references(dataset, tmp_path):
    pieces, holed = np.zeros(SHAPE, bool), np.zeros(SHAPE, bool)
    pieces[10:60, 10:60] = pieces[100:140, 100:140] = holed[20:150, 20:150] = True
    holed[50:90, 50:90] = False
    add_case(dataset, "a", seed=1, shape=SHAPE, split="train", patient_id="7")
    add_case(dataset, "b", seed=2, shape=SHAPE, split="test", patient_id="7", reference=holed)
    add_case(dataset, "=c", seed=3, shape=SHAPE, split="test", lesion_id="7", reference=np.zeros(SHAPE, bool))
    add_case(dataset, "d", seed=4, shape=SHAPE, split="train", lesion_id="7", reference=np.ones(SHAPE, bool))
    add_case(dataset, "e", seed=5, shape=SHAPE, split="test", reference=pieces)
    add_mirrored(dataset, "f", 1, split="test")
    add_mirrored(dataset, "g", 2, split="test")
    header, *rows = audited(tmp_path, "Synthetic")
    assert header == ("case", "other", "finding")
    assert sorted(rows) == [
        ("'=c", "", "empty reference"),
        ("'=c", "d", "lesion in two splits"),
        ("a", "b", "patient in two splits"),
        ("a", "f", "copy across splits"),
        ("b", "g", "copy"),
        ("d", "", "full reference"),
        ("e", "", "fragmented reference"),
    ]
    assert audited(tmp_path, "Synthetic") == [header, *rows]


def test_a_copy_in_another_dataset_shows_only_to_those_who_see_both(dataset, owner, owner_client, client, tmp_path):
    other = create_dataset(name="Elsewhere", owner=owner)
    add_case(dataset, "mine", seed=1, shape=SHAPE, patient_id="7", split="test")
    add_mirrored(other, "theirs", 1, patient_id="7", split="train")
    owner_client.post(f"/datasets/{dataset.pk}/audit/start/", {"against": other.pk})
    do_all_work()
    assert "theirs" in owner_client.get(f"/datasets/{dataset.pk}/audit/").text
    assert audited(tmp_path, "Synthetic", "Elsewhere")[1:] == [
        ("mine", "theirs", "copy across datasets", "Synthetic", "Elsewhere")
    ]

    editor = dataset.memberships.create(user=User.objects.create_user("editor"), role=Role.EDITOR).user
    client.force_login(editor)
    for path in ("audit/", "audit.csv"):
        shown = client.get(f"/datasets/{dataset.pk}/{path}").getvalue()
        assert (b"theirs" in shown, b"Elsewhere" in shown) == (False, False)
    assert client.post(f"/datasets/{dataset.pk}/audit/start/", {"against": other.pk}).status_code == 404


@pytest.mark.parametrize(("split", "stated"), [("train", True), ("test", False)])
def test_a_leak_is_stated_with_the_verdict_though_nobody_asked_for_an_audit(dataset, owner_client, split, stated):
    for seed in range(3):
        add_case(dataset, f"case {seed}", seed=seed, shape=SHAPE, split="test")
    add_mirrored(dataset, "copy", 1, split=split)
    run = finished_run(dataset, "otsu", "fcm")
    assert Finding.objects.exists() == stated
    assert ("is in another split too" in owner_client.get(f"/runs/{run.pk}/compare/").text) == stated


def test_a_renamed_and_turned_training_photo_counts_as_fitted(dataset, real_data):
    folder = real_data / "isic2017"
    for name, path in {
        "from train": "train/images/ISIC_0000001.jpg",
        "from validation": "validation/images/ISIC_0001769.jpg",
        "from test": "test/images/ISIC_0012086.jpg",
        "ISIC_0014765": "test/images/ISIC_0014765.jpg",
    }.items():
        add_photo(dataset, name, png(np.rot90(np.array(Image.open(folder / path).resize((300, 300))))))
    results = finished_run(dataset, "threshold").results.filter(fitted=True)
    assert set(results.values_list("run_case__case__name", flat=True)) == {"from train", "from validation"}


def test_cases_of_an_earlier_version_gain_measured_attributes_and_keep_their_own(dataset):
    case = add_case(dataset, "old", hair="plenty")
    start_job(measure_cases, dataset=None)
    do_all_work()
    case.refresh_from_db()
    assert (case.attributes["hair"], case.attributes["dark_frame"]) == ("plenty", "no")
    assert float(case.attributes["ita"]) > 28

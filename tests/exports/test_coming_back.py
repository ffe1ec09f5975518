"""Other tools' files through the real importer, and our exports in their formats back again."""

import csv
import io
import json

import numpy as np
import pytest
from django.core.management import call_command

from lesionweb.datasets.services import create_dataset
from lesionweb.exports.tools import TOOLS
from lesionweb.importing.summary import Summary
from segmentation.arrays import resize_mask
from segmentation.formats import coco, label_studio, yolo
from tests.annotated import (
    CORNERS,
    ISLANDS,
    PIXELS,
    SHAPE,
    SQUARE,
    coco_file,
    dicom_file,
    encoded,
    unpack,
    written,
)
from tests.factories import add_case
from tests.importing import answer, import_files, outcomes
from tests.made_up import jaccard

FLAT = np.ravel(CORNERS).tolist()


def with_photo(file):
    return {"a.png": encoded(PIXELS), "a.json": json.dumps(file).encode()}


def reference_of(dataset):
    return dataset.cases.get().reference.read()


@pytest.mark.parametrize("format", TOOLS)
def test_an_export_makes_the_same_cases_and_finds_them_at_home(fetch, owner, dataset, format):
    add_case(dataset, "left/1", reference=ISLANDS, split="validation", diagnosis="nevus")
    add_case(dataset, "b_mask", seed=1, reference=SQUARE, split="test")
    add_case(dataset, "clear", seed=2, reference=np.zeros(SHAPE, bool), split="train")
    files, copy = fetch(format), create_dataset(name="Copy", owner=owner)
    assert set(outcomes(import_files(copy, files)).values()) <= {"imported", "passed", "unchanged"}
    assert sorted(copy.cases.values_list("name", flat=True)) == ["b_mask", "clear", "left_1"]
    for ours, theirs in zip(dataset.cases.order_by("name"), copy.cases.order_by("name"), strict=True):
        assert ours.attributes.items() <= theirs.attributes.items()
        assert np.array_equal(theirs.reference.read(), ours.reference.read())
    for back in (files, fetch(format, "masks")):
        found = outcomes(import_files(dataset, back))
        del found["metadata.csv"]  # It adds the `class` that goes with a diagnosis.
        assert set(found.values()) <= {"unchanged", "passed"}
    assert dataset.cases.count() == 3


def test_several_classes_are_asked_about_by_name(dataset):
    intake = import_files(dataset, with_photo(coco_file([FLAT], [[0, 0, 9, 0, 9, 9]], categories=("Mole", "ink"))))
    assert [set(each.options) for each in Summary(intake).questions] == [{"Mole", "ink"}]
    answer(intake, labels="Mole")
    assert np.array_equal(reference_of(dataset), SQUARE)


@pytest.mark.parametrize(("way", "scale", "shift"), [("is", (1, 4 / 3), (0, 0)), ("letterboxed", (1, 1), (0, 16))])
def test_shapes_on_a_square_copy_land_on_the_lesion_once_answered(dataset, way, scale, shift):
    corners = (np.array(CORNERS) * scale + shift).ravel().tolist()
    answer(import_files(dataset, with_photo(coco_file([corners], size=(128, 128)))), saved_as=way)
    assert jaccard(resize_mask(reference_of(dataset), SHAPE), SQUARE) > 0.96


def test_annotators_arrive_as_raters(dataset):
    tasks = [json.loads(written(label_studio, {"a": mask})["tasks.json"])[0] for mask in (SQUARE, ISLANDS)]
    annotations = [task["annotations"][0] | {"completed_by": who} for who, task in enumerate(tasks, 1)]
    import_files(dataset, with_photo([tasks[0] | {"annotations": annotations}]))
    found = {each.rater: each.area for each in dataset.cases.get().references.all()}
    assert found.items() >= {"annotator 1": SQUARE.sum(), "annotator 2": ISLANDS.sum()}.items()


def test_annotations_wait_for_their_photo_and_can_be_predictions(dataset):
    labels = {path: content for path, content in written(yolo, {"a": SQUARE}).items() if not path.endswith(".png")}
    import_files(dataset, labels)
    import_files(dataset, {"a.png": encoded(PIXELS)})
    assert np.array_equal(reference_of(dataset), SQUARE)
    import_files(dataset, labels, method="mine")
    assert np.array_equal(dataset.cases.get().predictions.get().read(), SQUARE)


def test_score_takes_a_models_coco_results_against_a_coco_file(tmp_path):
    unpack(written(coco, {"a": SQUARE, "b": SQUARE}), tmp_path)
    half = [20, 10, 45, 10, 45, 40, 20, 40]
    results = [{"image_id": 1, "category_id": 1, "segmentation": [half], "score": 0.9}]
    (tmp_path / "results.json").write_text(json.dumps(results))
    truth, table = tmp_path / "annotations/instances_default.json", tmp_path / "scores.csv"
    call_command("score", truth, tmp_path / "results.json", csv=table, stdout=io.StringIO())
    rows = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert {row["case"]: float(row["jaccard"]) for row in rows} == {"a": 0.5, "b": 0}


def test_dicom_gives_scale_and_a_pseudonym_and_its_patient_goes_nowhere(fetch, owner_client, dataset, caplog):
    files = {
        "IM0001": dicom_file(PixelSpacing=[0.02, 0.02]),
        "b.dcm": dicom_file(jpeg=encoded(PIXELS[::-1], "JPEG"), PhotometricInterpretation="YBR_FULL_422"),
        "c.dcm": dicom_file(PIXELS[:, ::-1].copy(), patient="OTHER-SECRET"),
        "IM0001_mask.png": encoded(SQUARE),
    }
    intake = import_files(dataset, files)
    first, second, third = (dataset.cases.get(name=name) for name in ("IM0001", "b", "c"))
    assert (first.mm_per_pixel, first.reference.area) == (0.02, SQUARE.sum())
    assert first.attributes["patient_id"] == second.attributes["patient_id"] != third.attributes["patient_id"]
    pages = (owner_client.get(page).content for page in (f"/cases/{first.pk}/", intake.get_absolute_url()))
    for content in (*pages, *fetch().values(), *fetch("coco").values(), caplog.text.encode()):
        assert b"SECRET" not in content and b"19010203" not in content
    assert fetch(download="originals")["images/b.dcm"] == files["b.dcm"]
    assert set(outcomes(import_files(dataset, fetch())).values()) <= {"unchanged", "passed"}

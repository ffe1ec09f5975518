import csv
import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image

from tests.factories import add_case, finished_run


@pytest.fixture
def fetch(dataset, owner_client):
    mask = np.zeros((192, 256), bool)  # Twice the photo's size.
    mask[40:120, 60:180] = True
    add_case(dataset, "../=box", reference=mask, split="a")
    add_case(dataset, "bare", seed=1, reference=False)
    return lambda **query: b"".join(owner_client.get(f"/datasets/{dataset.pk}/lesions/", query).streaming_content)


def table(content):
    return {row["case"]: row for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig")))}


def test_measurements_are_in_photo_pixels_until_there_is_a_scale(fetch, dataset):
    rows = table(fetch(download="measurements"))
    assert (rows["../=box"]["unit"], float(rows["../=box"]["area"])) == ("px", 40 * 60)
    assert (rows["bare"]["area"], rows["bare"]["note"]) == ("", "No reference.")
    dataset.mm_per_pixel = 0.5
    dataset.save()
    assert float(table(fetch(download="measurements"))["../=box"]["area"]) == 20 * 30
    dataset.cases.update(mm_per_pixel=0.1)
    box = table(fetch(download="measurements"))["../=box"]
    assert (box["unit"], float(box["area"])) == ("mm", 4 * 6)


def test_crops_stay_inside_their_zip_and_say_what_is_left_out(fetch):
    archive = zipfile.ZipFile(io.BytesIO(fetch(download="crops", margin=0)))
    assert sorted(archive.namelist()) == ["_/=box_crop.png", "left_out.csv"]
    assert Image.open(archive.open("_/=box_crop.png")).size == (60, 40)


def test_coco_polygons_are_in_the_photos_pixels(fetch):
    coco = json.loads(fetch(download="coco"))
    assert [(each["bbox"], each["area"]) for each in coco["annotations"]] == [([30, 20, 60, 40], 2400)]
    assert {(each["file_name"], each["width"]) for each in coco["images"]} == {("../=box.png", 128), ("bare.png", 128)}


def test_a_methods_results_can_be_measured_for_a_filter(fetch, dataset):
    run = finished_run(dataset, "otsu")
    rows = table(fetch(download="measurements", run=run.pk, where="split="))
    assert {name: float(row["area"]) for name, row in rows.items()} == {
        "bare": run.results.get(run_case__case__name="bare").prediction.area
    }


def test_another_datasets_run_is_not_found(fetch, dataset, owner, owner_client):
    from lesionweb.datasets.services import create_dataset

    run, other = finished_run(dataset, "otsu"), create_dataset(name="Other", owner=owner)
    assert owner_client.get(f"/datasets/{other.pk}/lesions/?run={run.pk}&download=coco").status_code == 404

import csv
import io
import json
import zipfile

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from PIL import ExifTags, Image

from lesionweb.accounts.tokens import create_token
from lesionweb.datasets.cases.filters import CaseFilter
from lesionweb.datasets.cases.photos import case_pixels, new_case
from lesionweb.datasets.models import Role
from lesionweb.exports.choices import FORMATS
from segmentation.io.pictures import read_pixels
from segmentation.results.attributes import Condition
from tests.annotated import PIXELS, SQUARE, box, encoded, masks_in
from tests.factories import add_case, finished_run, set_reference


def table(content, key="case"):
    return {row[key]: row for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig")))}


@pytest.fixture
def cases(dataset):
    twice_the_size = box(40, 120, 60, 180, (192, 256))
    return [
        add_case(dataset, "../=box", reference=twice_the_size, split="val", mrn="SECRET", note="Müller"),
        add_case(dataset, "bare", seed=1, reference=False, patient_name="SECRET"),
        add_case(dataset, "third", seed=2, split="train"),
    ]


@pytest.mark.parametrize("format", FORMATS)
def test_no_private_attribute_and_no_metadata_leaves(fetch, dataset, cases, format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Model] = 6, "SECRET"
    content = encoded(PIXELS, "JPEG", exif=exif)
    (case := new_case(dataset=dataset, name="phone", content=content, filename="a.jpg", attributes={})).save()
    set_reference(case, SQUARE.T)
    files = fetch(format)
    assert not [name for name, content in files.items() if b"SECRET" in content]
    assert "Müller" in files.get("metadata.csv", files.get("measurements.csv")).decode()
    if format not in ("crops", "measurements"):
        photo = next(content for name, content in files.items() if "phone" in name and "images" in name)
        assert np.array_equal(read_pixels(io.BytesIO(photo)), case_pixels(case))
        assert Image.open(io.BytesIO(photo)).format == ("PNG" if format in ("coco", "nnunet") else "JPEG")


@pytest.mark.parametrize("format", FORMATS)
def test_a_bad_case_is_listed_and_the_rest_is_whole(fetch, dataset, cases, format):
    lost, damaged = add_case(dataset, "lost", seed=3), add_case(dataset, "damaged", seed=4)
    lost.photo.storage.delete(lost.photo.name)
    with damaged.reference.mask.storage.open(damaged.reference.mask.name, "r+b") as file:
        file.write(bytes(8))
    files, sound = fetch(format), fetch(format, where="split=train")
    rows = table(files.get("left_out.csv") or files["measurements.csv"])
    reasons = {name: row.get("reason") or row.get("note") for name, row in rows.items()}
    assert "missing" in reasons["lost"] and "damaged" in reasons["damaged"]
    assert not [name for name in files if "lost" in name or "damaged" in name]
    assert all(files[name] == content for name, content in sound.items() if "third" in name)
    assert any("third" in name for name in files) or float(rows["third"]["area"]) == cases[2].reference.area


def test_measurements_are_in_photo_pixels_until_there_is_a_scale(fetch, dataset, cases):
    def rows():
        return table(fetch("measurements")["measurements.csv"])

    first, bare = rows()["../=box"], rows()["bare"]
    assert (first["unit"], float(first["area"]), first["split"], first["original_note"]) == (
        "px",
        2400,
        "val",
        "Müller",
    )
    assert (bare["area"], bare["note"]) == ("", "No reference.")
    dataset.mm_per_pixel = 0.5
    dataset.save()
    assert float(rows()["../=box"]["area"]) == 20 * 30
    dataset.cases.update(mm_per_pixel=0.1)
    assert (rows()["../=box"]["unit"], float(rows()["../=box"]["area"])) == ("mm", 4 * 6)


def test_crops_stay_inside_their_zip_and_say_what_is_left_out(fetch, cases):
    files = fetch("crops", margin=0)
    assert sorted(files) == ["_/=box_crop.png", "left_out.csv", "metadata.csv", "third_crop.png"]
    assert Image.open(io.BytesIO(files["_/=box_crop.png"])).size == (60, 40)


def test_coco_keeps_splits_and_never_passes_an_unannotated_photo_for_plain_skin(fetch, cases):
    files = fetch("coco")
    (annotation,) = json.loads(files["annotations/instances_val.json"])["annotations"]
    assert (annotation["bbox"], annotation["area"]) == ([30, 20, 60, 40], 2400)
    assert list(masks_in(files)) == ["images/val/_.__box.png", "images/train/third.png"]
    assert table(files["left_out.csv"]) == {"bare": {"case": "bare", "reason": "No reference."}}


def test_command_page_and_api_give_a_methods_masks_alike(fetch, client, owner, dataset, cases, tmp_path):
    prediction = finished_run(dataset, "otsu").results.get(run_case__case=cases[2]).prediction
    call_command("export", "Synthetic", "--format=cvat", "--method=otsu", "--where=split=train", out=tmp_path / "a.zip")
    query = {"format": "cvat", "method": "otsu", "where": "split=train"}
    headers = {"authorization": f"Bearer {create_token(user=owner, name='t')}"}
    sent = client.get(f"/api/datasets/{dataset.pk}/export", query, headers=headers).getvalue()
    files = fetch("cvat", configuration=prediction.configuration_id, where="split=train")
    for archive in map(zipfile.ZipFile, (tmp_path / "a.zip", io.BytesIO(sent))):
        assert {name: archive.read(name) for name in archive.namelist()} == files
    (mask,) = masks_in(files).values()
    assert np.array_equal(mask, prediction.read())


def test_command_refuses_before_it_writes_and_fails_after_a_bad_case(cases, tmp_path):
    (theirs := tmp_path / "theirs.zip").write_text("not ours")
    for cause, arguments in {
        "--overwrite": [f"--out={theirs}"],
        "must end in .zip": [f"--out={tmp_path}/a.csv"],
        "no results of 'otsu'": [f"--out={tmp_path}/a.zip", "--method=otsu"],
        "No case has": [f"--out={tmp_path}/a.zip", "--where=split=test"],
    }.items():
        with pytest.raises(CommandError, match=cause):
            call_command("export", "Synthetic", *arguments)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("theirs.zip", "not ours")]
    cases[2].photo.storage.delete(cases[2].photo.name)
    with pytest.raises(CommandError, match="1 of 3 cases"):
        call_command("export", "Synthetic", format="measurements", out=tmp_path / "a.zip")
    assert len(table(zipfile.ZipFile(tmp_path / "a.zip").read("measurements.csv"))) == 3


def test_a_viewer_never_sees_a_private_attribute(owner_client, owner, dataset, cases):
    run = finished_run(dataset, "otsu", case_filter=CaseFilter([Condition.parse("mrn=SECRET")]))
    headers = {"authorization": f"Bearer {create_token(user=owner, name='t')}"}

    def showing():
        pages = [f"/datasets/{dataset.pk}/{page}" for page in ("", "export/", "runs/")] + [f"/cases/{cases[0].pk}/"]
        pages += [f"/runs/{run.pk}/{page}" for page in ("gallery/", "tables/")]
        pages += [f"/api/datasets/{dataset.pk}/cases", f"/api/runs/{run.pk}", f"/api/runs/{run.pk}/scores"]
        answers = {page: owner_client.get(page, headers=headers) for page in pages}
        assert {answer.status_code for answer in answers.values()} == {200}
        return [page for page, answer in answers.items() if b"SECRET" in answer.content]

    assert {f"/cases/{cases[0].pk}/", f"/api/datasets/{dataset.pk}/cases"} <= set(showing())
    for format in ("csv", "summary"):
        assert b"SECRET" not in owner_client.get(f"/runs/{run.pk}/downloads/report/?format={format}").getvalue()
    dataset.memberships.update(role=Role.VIEWER)
    assert showing() == []
    for page in (f"/datasets/{dataset.pk}/export/?download=all&", f"/api/datasets/{dataset.pk}/cases?"):
        assert owner_client.get(f"{page}where=mrn=SECRET", headers=headers).status_code == 400


def test_an_owner_chooses_what_is_private(fetch, owner_client, dataset, cases):
    page = f"/datasets/{dataset.pk}/private-attributes/"
    assert b'value="mrn" checked' in owner_client.get(page).content
    owner_client.post(page, {"shown": ["mrn", "note", "split"], "private": ["note"]})
    assert {"mrn", "note", "split"} & set(table(fetch()["metadata.csv"], "image_id")["third"]) == {"mrn", "split"}

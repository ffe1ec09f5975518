import csv
import io

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

import segmentation
from lesionweb.datasets.models import Import
from segmentation.synthetic import draw_lesion
from tests import made_up
from tests.factories import add_case, do_all_work, finished_run, png

JSON = "application/json"


def files(**contents):
    return [SimpleUploadedFile(f"{name}.png", content) for name, content in contents.items()]


def settled(api, response):
    assert response.status_code == 202, response.text
    do_all_work()
    return api.get(f"/api/imports/{response.json()['id']}").json()


def every_item(api, url):
    while url:
        page = api.get(url).json()
        yield from page["items"]
        url = page["next"]


def test_from_a_new_dataset_to_scores_and_a_report(api):
    pk = api.post("/api/datasets", {"name": "Drawn"}, JSON).json()["id"]
    drawn = {f"c{seed}": draw_lesion(seed, (96, 128)) for seed in range(3)}
    photos = {name: png(pixels) for name, (pixels, _) in drawn.items()}
    masks = {f"{name}_segmentation": png(mask) for name, (_, mask) in drawn.items()}
    done = settled(api, api.post(f"/api/datasets/{pk}/imports", {"files": files(**photos, **masks, broken=b"no")}))
    assert (done["state"], done["files"]["imported"], done["files"]["refused"]) == ("done", 6, 1)
    assert [each["path"] for each in every_item(api, f"/api/imports/{done['id']}/files?state=refused")] == [
        "broken.png"
    ]
    assert api.get(f"/api/datasets/{pk}").json()["case_count"] == 3

    shifted = {name: np.roll(mask, 9, axis=1) for name, (_, mask) in drawn.items()}
    mine = {"name": "mine", "files": files(**{name: png(mask) for name, mask in shifted.items()})}
    assert settled(api, api.post(f"/api/datasets/{pk}/predictions", mine))["state"] == "done"
    run = api.post(f"/api/datasets/{pk}/runs", {"methods": ["mine", "otsu"]}, JSON).json()
    assert (run["state"], run["case_count"]) == ("running", 3)
    do_all_work()
    assert api.get(f"/api/runs/{run['id']}").json()["state"] == "finished"

    expected = {name: made_up.jaccard(shifted[name], mask) for name, (_, mask) in drawn.items()}
    scores = list(every_item(api, f"/api/runs/{run['id']}/scores?limit=2"))
    assert len(scores) == 6
    assert {s["case"]: s["metrics"]["jaccard"] for s in scores if s["method"] == "mine"} == pytest.approx(expected)
    [comparison] = api.get(f"/api/runs/{run['id']}/comparisons").json()
    means = {each["method"]: each["mean"] for each in comparison["ranking"]}
    assert means["mine"] == pytest.approx(np.mean(list(expected.values())))
    assert [pair["verdict"] for pair in comparison["pairs"]] == ["too few"]
    report = api.get(f"/api/runs/{run['id']}/report?format=csv&q=c1").getvalue().decode()
    assert [(row["case"], row["method"]) for row in csv.DictReader(io.StringIO(report))] == [
        ("c1", "mine"),
        ("c1", "otsu"),
    ]


def test_segmenting_gives_the_librarys_mask(api):
    photo = png(draw_lesion(1, (96, 128))[0])
    expected = segmentation.segment(io.BytesIO(photo), method="threshold")
    mask = api.post("/api/segment", {"photo": files(a=photo), "method": "threshold"})
    assert np.array_equal(np.array(Image.open(io.BytesIO(mask.getvalue()))) > 0, expected)
    outline = api.post("/api/segment", {"photo": files(a=photo), "method": "threshold", "format": "json"}).json()
    assert (outline["width"], outline["height"], outline["area"]) == (128, 96, expected.sum())


def test_an_archive_arrives_in_parts_in_any_order_but_not_with_a_gap(api, dataset):
    archive = made_up.zipped({"a.jpg": made_up.photo(), "a_segmentation.png": made_up.mask()})
    pk = api.post(f"/api/datasets/{dataset.pk}/imports", {"in_parts": True}).json()["id"]
    part = f"/api/imports/{pk}/parts?path=all.zip&size={len(archive)}&offset="
    assert api.put(f"{part}100", archive[100:]).status_code == 204
    assert "not arrived in full" in api.post(f"/api/imports/{pk}/start").json()["detail"]
    assert [api.put(f"{part}0", archive[:100]).status_code for _ in range(2)] == [204, 204]
    assert settled(api, api.post(f"/api/imports/{pk}/start"))["files"]["imported"] == 2


def test_an_import_asks_about_a_second_mask_and_goes_on_with_the_answer(api, dataset):
    case, other = add_case(dataset, "a"), made_up.disc((96, 128))
    asking = settled(api, api.post(f"/api/datasets/{dataset.pk}/imports", {"files": files(a_mask=png(other))}))
    assert (asking["state"], asking["questions"][0]["topic"]) == ("asking", "second_mask")
    answer = {"topic": "second_mask", "group": asking["questions"][0]["group"], "second_mask": "replace"}
    assert settled(api, api.post(f"/api/imports/{asking['id']}/answers", answer, JSON))["state"] == "done"
    case.refresh_from_db()
    assert np.array_equal(case.reference.read(), other)


def test_a_page_of_scores_takes_the_same_queries_however_long(api, dataset, django_assert_max_num_queries):
    for seed in range(8):
        add_case(dataset, f"c{seed}", seed=seed, split=["test", "train"][seed % 2])
    run = finished_run(dataset, "otsu")
    api.get("/api/metrics")  # A token's first use of the day is noted.
    with django_assert_max_num_queries(8) as for_one:
        api.get(f"/api/runs/{run.pk}/scores?where=split=test&limit=1")
    with django_assert_max_num_queries(len(for_one)):
        page = api.get(f"/api/runs/{run.pk}/scores?where=split=test").json()
    assert [each["case"] for each in page["items"]] == ["c0", "c2", "c4", "c6"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"methods": ["nothing"]}, 400, "no method 'nothing'"),
        ({"methods": ["otsu"], "wehre": ["split=test"]}, 422, "wehre"),
        ({"methods": ["otsu"], "where": ["test"]}, 400, "attribute=value"),
        ({"methods": ["otsu"], "params": {"otsu": {"nothing": 1}}}, 400, "no parameter 'nothing'"),
        ({"methods": ["otsu"], "params": {"fcm": {}}}, 400, "not among the methods"),
        ({"methods": ["otsu"], "name": "a\0"}, 422, "name"),
        ({}, 422, "methods"),
        ("{", 400, "Cannot parse"),
    ],
)
def test_a_bad_run_is_refused_with_its_cause(api, dataset, body, status, cause):
    add_case(dataset, "a")
    response = api.post(f"/api/datasets/{dataset.pk}/runs", body, JSON)
    assert (response.status_code, dataset.runs.count()) == (status, 0)
    assert cause in response.json()["detail"]


def test_a_bad_upload_is_refused_with_its_cause_and_leaves_nothing(api, dataset, settings):
    def refusal(**form):
        response = api.post(f"/api/datasets/{dataset.pk}/imports", form)
        return f"{response.status_code} {response.json()['detail']}"

    assert refusal(file=files(a=b"")).startswith("422 file (form): Unknown. Did you mean files?")
    assert refusal(lesion="white") == "400 No file has arrived."
    assert refusal(files=files(**{f"c{n}": b"" for n in range(101)})) == "413 Send up to 100 files, or a zip."
    settings.RESERVE_BYTES = 2**62
    assert refusal(files=files(a=b"x")).startswith("507 The server's disk is full")
    assert not Import.objects.exists()

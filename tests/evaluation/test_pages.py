import io

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

import segmentation
from lesionweb.datasets.models import Case, Dataset
from lesionweb.evaluation.models import Configuration, Run
from segmentation.methods import method_keys
from segmentation.synthetic import draw_lesion
from tests.factories import add_case, do_all_work, finished_run, png


def test_the_run_form_starts_the_chosen_methods_on_the_chosen_cases(dataset, owner_client):
    add_case(dataset, "a", split="test")
    add_case(dataset, "b", seed=1, split="train")
    form = {"method": ["otsu", "kmeans"], "kmeans.flip": "yes", "threshold.unchosen": "1", "where": "split=test"}
    assert owner_client.post(f"/datasets/{dataset.pk}/runs/new/", form).status_code == 302
    run = Run.objects.get()
    assert [each.name for each in run.configurations] == ["otsu", "kmeans(flip=True)"]
    assert [each.case.name for each in run.cases.all()] == ["a"]


def test_the_run_form_as_shown_gives_each_method_its_defaults(dataset, owner_client):
    add_case(dataset, "a")
    url = f"/datasets/{dataset.pk}/runs/new/"
    shown = {field.name: field.value for *_, fields in owner_client.get(url).context["methods"] for field in fields}
    owner_client.post(url, shown | {"method": method_keys()})
    assert [each.name for each in Run.objects.get().configurations] == method_keys()


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({}, "Choose at least one method"),
        ({"method": "kmeans", "kmeans.flip": "maybe"}, "flip: Input should be a valid boolean"),
        ({"method": "<b>"}, "There is no method &#x27;&lt;b&gt;&#x27;"),
    ],
)
def test_the_run_form_names_what_is_wrong(dataset, owner_client, form, cause):
    add_case(dataset, "a")
    response = owner_client.post(f"/datasets/{dataset.pk}/runs/new/", form)
    assert (response.status_code, Run.objects.count()) == (400, 0)
    assert cause in response.text


def test_progress_says_when_no_worker_runs_and_reloads_the_page_at_the_end(dataset, owner_client):
    add_case(dataset, "a")
    owner_client.post(f"/datasets/{dataset.pk}/runs/new/", {"method": "otsu"})
    url = f"/jobs/{Run.objects.get().job_id}/progress/"
    assert "No worker is running" in owner_client.get(url).text
    do_all_work()
    assert owner_client.get(url).headers["HX-Refresh"] == "true"


@pytest.mark.parametrize("key", method_keys())
def test_every_method_shows_its_stages_with_the_score_that_the_library_gives(dataset, owner_client, key):
    case, (pixels, truth) = add_case(dataset, "a"), draw_lesion(0, (96, 128))
    response = owner_client.get(f"/cases/{case.pk}/stages/", {"method": key})
    found = segmentation.segment(pixels, method=key)
    assert len(response.context["stages"]) >= 1
    assert f'<dd id="jaccard">{(found & truth).sum() / (found | truth).sum():.3f}</dd>' in response.text


def test_settings_from_the_stages_page_are_named_and_remember_the_case_that_they_were_tried_on(dataset, owner_client):
    case = add_case(dataset, "a")
    add_case(dataset, "b", seed=1)
    owner_client.post(f"/cases/{case.pk}/stages/run/", {"method": "kmeans", "param.flip": "yes", "name": "Mine"})
    do_all_work()
    assert Configuration.objects.get(name="Mine").params["flip"] is True
    assert dict(Run.objects.get().results.values_list("run_case__case__name", "fitted")) == {"a": True, "b": False}


def test_named_settings_are_offered_only_to_members_of_their_dataset(dataset, owner_client, django_user_model):
    from lesionweb.datasets.services import create_dataset

    owner_client.post(f"/cases/{add_case(dataset, 'a').pk}/stages/run/", {"method": "otsu", "name": "Secret trial"})
    stranger = django_user_model.objects.create_user("stranger")
    mine, theirs = (
        create_dataset(name="Mine", owner=dataset.memberships.get().user),
        create_dataset(name="X", owner=stranger),
    )
    assert "Secret trial" in owner_client.get(f"/datasets/{mine.pk}/runs/new/").text
    owner_client.force_login(stranger)
    assert "Secret trial" not in owner_client.get(f"/datasets/{theirs.pk}/runs/new/").text


def test_outlining_a_photo_gives_the_librarys_mask_and_stores_nothing(owner_client):
    pixels, _ = draw_lesion(2, (300, 200))
    form = {"photo": SimpleUploadedFile("mole.png", png(pixels)), "download": "mask"}
    mask = Image.open(io.BytesIO(b"".join(owner_client.post("/outline/photo/", form).streaming_content)))
    assert ((np.asarray(mask) == 255) == segmentation.segment(pixels)).all()
    assert not Case.objects.exists()


def test_plain_skin_is_shown_as_no_lesion_found(owner_client):
    photo = SimpleUploadedFile("skin.png", png(np.full((200, 300, 3), (222, 178, 160), np.uint8)))
    assert "No lesion found" in owner_client.post("/outline/photo/", {"photo": photo}).text


def test_the_demo_is_made_once_and_labelled_synthetic(owner_client):
    for _ in range(2):
        page = owner_client.post("/datasets/demo/", follow=True)
    demo = Dataset.objects.get()
    assert {case.attributes["kind"] for case in demo.cases.exclude(reference=None)} >= {"hair", "dark corners", "faint"}
    assert ">synthetic<" in page.text


@pytest.mark.parametrize("model", ["datasets/dataset", "datasets/case", "evaluation/run"])
def test_an_admin_searches_opens_and_deletes(dataset, admin_client, model, django_capture_on_commit_callbacks):
    case = add_case(dataset, "Synthetic one")
    run = finished_run(dataset, "otsu", name="Synthetic run")
    row = {"datasets/dataset": dataset, "datasets/case": case, "evaluation/run": run}[model]
    assert admin_client.get(f"/admin/{model}/?q=synthetic").context["cl"].result_count == 1
    assert admin_client.get(f"/admin/{model}/?q=absent").context["cl"].result_count == 0
    assert admin_client.get(f"/admin/{model}/{row.pk}/change/").status_code == 200
    with django_capture_on_commit_callbacks(execute=True):
        asked = admin_client.get(f"/admin/{model}/{row.pk}/delete/", follow=True)
        admin_client.post(asked.request["PATH_INFO"], {"post": "yes", "name": dataset.name})
    assert not type(row).objects.exists()
    assert default_storage.exists(case.photo.name) == (row is run)


def test_an_admin_edits_a_cases_attributes_into_their_stored_form(dataset, admin_client):
    case = add_case(dataset, "a")
    admin_client.post(f"/admin/datasets/case/{case.pk}/change/", {"name": "b", "attributes": '{"Lesion ID": 7}'})
    assert list(Case.objects.values_list("name", "attributes")) == [("b", {"lesion_id": "7"})]

import io
import json
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import connection
from django.test import Client
from PIL import Image

import segmentation
from lesionweb.accounts.tokens import create_token
from lesionweb.evaluation.configurations.services import configure, resolve, save_settings
from lesionweb.evaluation.models import Tuning
from lesionweb.evaluation.scores.stored import scores_of
from segmentation.errors import InputError
from segmentation.methods import network
from segmentation.synthetic import draw_lesion
from tests.factories import add_case, do_all_work, finished_run, png

SHAPE = 96, 128


def add_styled_cases(dataset, count, **style):
    for seed in range(count):
        add_case(dataset, f"c{seed}", seed=seed, reference=segmentation.segment(draw_lesion(seed, SHAPE)[0], **style))


def tune(*options):
    call_command("tune", "Synthetic", "--method", "network", *options, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_tune_runs_the_network_once_a_case_and_its_file_works_without_a_database(dataset, tmp_path, monkeypatch):
    add_styled_cases(dataset, 5, margin=0.2)
    looked, lesion_map = [], network.lesion_map
    monkeypatch.setattr("segmentation.style.lesion_map", lambda *each: looked.append(1) or lesion_map(*each))
    said = tune("--out", tmp_path / "ours.json")
    assert len(looked) == 5
    assert "Cross-validated on 5 cases" in said and "95% interval +0." in said and "bound" not in said
    pixels = draw_lesion(9, SHAPE)[0]
    fitted, wanted = segmentation.segment(pixels, tmp_path / "ours.json"), segmentation.segment(pixels, margin=0.2)
    assert segmentation.score(wanted, fitted)["jaccard"] > 0.93
    assert finished_run(dataset, "network-tuned").results.filter(fitted=True).count() == 5

    (tmp_path / "ours.json").write_text("mine")
    with pytest.raises(CommandError, match="--overwrite"):
        tune("--out", tmp_path / "ours.json")


def test_tune_says_when_it_keeps_the_defaults_and_when_it_meets_a_bound(dataset):
    add_styled_cases(dataset, 4)
    assert "the defaults are kept" in tune()
    assert resolve("network-tuned", dataset)[0].params == network.NETWORK.defaults.model_dump()
    dataset.cases.all().delete()
    for seed in range(4):
        add_case(dataset, f"c{seed}", seed=seed, reference=np.ones(SHAPE, bool))
    said = tune()
    assert "margin stopped at its bound of 0.4" in said
    assert "as version 2 of that name" in said


@pytest.mark.parametrize("method", ["network", "threshold"])
def test_the_button_tunes_in_a_job_and_offers_the_file(owner_client, dataset, method):
    add_styled_cases(dataset, 4, margin=0.2)
    assert "Tune on 4 cases" in owner_client.get(f"/datasets/{dataset.pk}/tune/").text
    url = owner_client.post(f"/datasets/{dataset.pk}/tune/", {"method": method, "name": "ours", "trials": 2}).url
    assert "<progress" in owner_client.get(url).text
    do_all_work()
    assert "4 cases" in owner_client.get(url).text
    (saved,) = resolve("ours", dataset)
    assert "ours@1" in owner_client.get(f"/datasets/{dataset.pk}/tune/").text
    file = json.loads(owner_client.get(f"/configurations/{saved.pk}/settings.json").getvalue())
    assert (file["method"], file["params"], len(file["fitted_on"])) == (method, saved.params, 4)


def test_a_cancelled_tuning_saves_nothing_and_bad_requests_start_none(owner_client, dataset):
    url = f"/datasets/{dataset.pk}/tune/"
    assert "no case with a reference" in owner_client.post(url).text
    add_styled_cases(dataset, 2)
    for form in ({"method": "otsu"}, {"trials": "0"}, {"trials": "x"}, {"name": "a@2"}, {"name": "network"}):
        assert owner_client.post(url, form).status_code == 400
    page = owner_client.post(url).url
    owner_client.post(f"{page}cancel/")
    do_all_work()
    assert "cancelled" in owner_client.get(page).text
    assert (Tuning.objects.count(), dataset.configurations.count()) == (1, 0)


def test_a_name_in_use_gets_a_new_version_and_the_earlier_ones_stay(dataset):
    add_case(dataset, "a")
    saves = [("network", {"threshold": 0.2}), ("otsu", {}), ("otsu", {}), ("network", {"threshold": 0.2})]
    assert [save_settings(*each, name="ours", dataset=dataset).revision for each in saves] == [1, 2, 2, 3]
    assert [resolve(name, dataset)[0].method for name in ("ours", "ours@1", "ours@2")] == ["network"] * 2 + ["otsu"]
    contenders = scores_of(finished_run(dataset, "ours@1", "ours@2")).contenders
    assert [(each.name, each.label) for each in contenders] == [("ours@1", "ours"), ("ours@2", "ours (version 2)")]
    with pytest.raises(InputError, match="no version 4"):
        resolve("ours@4", dataset)


def test_an_old_version_carried_to_a_new_method_does_not_become_the_newest(dataset, monkeypatch):
    for threshold in (0.2, 0.7):
        save_settings("network", {"threshold": threshold}, name="ours", dataset=dataset)
    monkeypatch.setitem(vars(network.NETWORK), "version", "next")
    assert [resolve(name, dataset)[0].params["threshold"] for name in ("ours@1", "ours")] == [0.2, 0.7]


def test_settings_that_the_first_release_hid_become_versions(dataset):
    for key in ("otsu", "threshold"):
        configure(key, name="ours", dataset=dataset)
    migration = import_module("lesionweb.evaluation.migrations.0006_number_saved_settings")
    migration.number_saved_settings(apps, SimpleNamespace(connection=connection))
    assert [resolve(name, dataset)[0].method for name in ("ours@1", "ours")] == ["otsu", "threshold"]


def test_a_saved_name_works_in_the_api_and_on_outline_a_photo_for_members_only(
    owner_client, owner, dataset, django_user_model
):
    save_settings("network", {"margin": 0.3}, name="ours", dataset=dataset)
    pixels = draw_lesion(1, SHAPE)[0]
    stranger = django_user_model.objects.create_user("other")

    def ask(url, user):
        client = Client(headers={"authorization": f"Bearer {create_token(user=user, name=url)}"})
        client.force_login(user)
        wanted = {} if url.startswith("/api/") else {"download": "mask"}
        return client.post(url, {"photo": io.BytesIO(png(pixels)), "method": "ours", **wanted})

    for url in ("/api/segment", "/outline/photo/"):
        mask = np.asarray(Image.open(io.BytesIO(ask(url, owner).getvalue()))) > 0
        assert np.array_equal(mask, segmentation.segment(pixels, margin=0.3))
        assert ask(url, stranger).status_code == 400
    assert 'data-method="ours"' in owner_client.get("/outline/").text

import json
from io import BytesIO

import numpy as np
import pytest
from django.test import Client
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from lesionweb.datasets.models import Membership, Role
from lesionweb.datasets.references.raters import rater_agreement, recompare
from lesionweb.evaluation.configurations.services import configure
from lesionweb.evaluation.outlining.keeping import predict
from lesionweb.evaluation.runs.services import repeat_run
from lesionweb.evaluation.scores.stored import scores_of
from lesionweb.jobs.control import start_job
from lesionweb.review.boxes import segment_box
from lesionweb.review.run_length_encoding import decode_rle, encode_rle
from segmentation.methods import get_method
from segmentation.methods.base import Segmentation
from segmentation.results.cohorts import cohorts_of
from tests.factories import add_case, do_all_work, finished_run
from tests.review.sending import columns, send


@pytest.fixture
def case(dataset):
    return add_case(dataset, "a", reference=columns(0, 40))


@pytest.fixture
def member(dataset, django_user_model):
    def log_in(name, role):
        user, client = django_user_model.objects.create_user(name), Client()
        Membership.objects.create(dataset=dataset, user=user, role=role)
        client.force_login(user)
        return client

    return log_in


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)))
def test_run_length_encoding_gives_back_the_mask(mask):
    assert np.array_equal(decode_rle(BytesIO(json.dumps(encode_rle(mask)).encode()), mask.shape), mask)


def test_correction_is_a_new_revision_with_author_and_origin(owner_client, owner, case):
    imported = case.reference
    send(owner_client, case, columns(0, 50), reference=imported.pk)
    assert np.array_equal(case.reference.read(), columns(0, 50))
    assert (case.reference.author, case.reference.origin, case.reference.parent) == (owner, "edited", imported)
    assert np.array_equal(imported.read(), columns(0, 40))


def test_unchanged_reference_is_confirmed_and_outdates_no_run(owner_client, owner, case):
    run = finished_run(case.dataset, "otsu")
    send(owner_client, case, columns(0, 40), reference=case.reference_id)
    assert (case.references.count(), case.reference.confirmation.user, run.changed_count) == (1, owner, 0)


def test_second_of_two_saves_is_refused_but_a_repeat_is_not(owner_client, member, case):
    first = case.reference_id
    send(member("ana", Role.EDITOR), case, columns(0, 50))
    refused = send(owner_client, case, columns(0, 60), based_on=first)
    assert (refused.status_code, refused.json()["by"], case.reference.area) == (409, "ana", 96 * 50)
    assert send(owner_client, case, columns(0, 50), based_on=first).status_code == 200
    assert case.references.filter(origin="redrawn").count() == 1


@pytest.mark.parametrize("rows", ["[]", "{", '{"width": 128, "height": 96, "rows": [[9, 3]]}', "[" * 9999])
def test_malformed_mask_is_refused(owner_client, case, rows):
    fields = {"size": "128x96", "based_on": case.reference_id, "mask": BytesIO(rows.encode())}
    assert owner_client.post(f"/cases/{case.pk}/edit/save/", fields).status_code == 400
    assert case.references.count() == 1


def test_mask_is_saved_only_at_the_references_size(owner_client, dataset):
    case = add_case(dataset, "a", reference=np.ones((48, 64), bool))
    assert send(owner_client, case, columns(0, 9)).status_code == 400
    assert send(owner_client, case, np.eye(48, 64, dtype=bool)).status_code == 200
    assert owner_client.get(f"/references/{case.reference_id}/rle.json?fit=90000x90000").status_code == 400


def test_restoring_adds_a_revision_and_refuses_a_stale_page(owner_client, case):
    imported = case.reference
    send(owner_client, case, columns(0, 50), reference=imported.pk)
    url = f"/references/{imported.pk}/restore/"
    assert owner_client.post(url, {"based_on": imported.pk}).status_code == 400
    owner_client.post(url, {"based_on": case.reference_id})
    case.refresh_from_db()
    assert (case.reference.origin, case.reference.parent) == ("restored", imported)
    assert not rater_agreement([case.pk])
    assert np.array_equal(case.reference.read(), columns(0, 40))


def test_mark_of_a_method_lasts_until_someone_starts_afresh(owner_client, case):
    prediction = finished_run(case.dataset, "otsu").results.get().prediction
    label = prediction.configuration.label

    def saved(mask, **fields):
        send(owner_client, case, mask, **fields)
        return case.reference.origin, case.reference.derived_from

    assert saved(prediction.read(), prediction=prediction.pk) == ("accepted", label)
    accepted = case.reference_id
    assert saved(columns(0, 50), reference=accepted) == ("edited", label)
    assert saved(columns(0, 51)) == ("redrawn", "")
    assert saved(columns(0, 52), reference=case.reference_id, assisted="true") == ("edited", "Network")
    assert saved(prediction.read(), reference=accepted) == ("restored", label)
    assert saved(columns(0, 53), prediction=prediction.pk) == ("edited", label)


def test_rescore_segments_nothing_and_sets_the_derived_case_apart(owner_client, case):
    add_case(case.dataset, "b", seed=1)
    run = finished_run(case.dataset, "otsu")
    before = run.results.get(run_case__case=case)
    send(owner_client, case, before.prediction.read(), prediction=before.prediction_id)
    again = repeat_run(run)
    do_all_work()
    again.refresh_from_db()
    after = again.results.get(run_case__case=case)
    assert (run.changed_count, after.prediction_id, after.score.values["jaccard"]) == (1, before.prediction_id, 1)
    assert run.results.get(run_case__case=case).score.values["jaccard"] < 0.5
    assert [(each.derived, each.cases.tolist()) for each in cohorts_of(scores_of(again))] == [(False, [0, 1])]


def test_box_shows_the_network_its_surroundings_and_keeps_only_its_inside(monkeypatch):
    network = get_method("network")
    darkness = lambda photo, params: Segmentation(photo.pixels[..., 0] < 128)  # noqa: E731
    monkeypatch.setitem(vars(network), "function", darkness)
    photo, expected = np.full((200, 400, 3), 255, np.uint8), np.zeros((100, 200), bool)
    photo[60:100, 120:300] = 0
    expected[30:50, 60:120] = True
    assert np.array_equal(segment_box(photo, (100, 200), (40, 20, 120, 60)), expected)


def test_ruler_takes_a_decimal_comma_and_refuses_nonsense(owner_client, case):
    def status(millimetres):
        return owner_client.post(
            f"/cases/{case.pk}/edit/ruler/", {"millimetres": millimetres, "pixels": 50}
        ).status_code

    assert [status(text) for text in ("2,5", "0", "nan", "long")] == [200, 400, 400, 400]
    case.refresh_from_db()
    assert case.mm_per_pixel == 0.05


def test_notes_that_two_people_write_at_once_are_both_kept(owner_client, case):
    for text in ("first", "second", "second"):
        response = owner_client.post(f"/cases/{case.pk}/notes/", {"notes": text, "based_on": ""})
    assert response.json() == {"notes": "first\n\nsecond"}


def test_blind_raters_give_agreement_and_a_majority_and_leave_the_reference(member, case):
    imported = case.reference
    send(member("ana", Role.BLIND_RATER), case, columns(0, 80), blind=True)
    send(member("ben", Role.BLIND_RATER), case, columns(20, 100), blind=True)
    assert case.reference == imported
    pairs = {(each.first, each.second, each.independent): each.jaccard for each in rater_agreement([case.pk])}
    assert pairs == pytest.approx({("", "ana", True): 0.5, ("", "ben", True): 0.2, ("ana", "ben", True): 0.6})
    for rater, expected in {"majority": columns(0, 80), "ben": columns(20, 100)}.items():
        assert np.array_equal(finished_run(case.dataset, "otsu", rater=rater).cases.get().reference.read(), expected)


def test_a_correction_leaves_a_blind_studys_agreement_as_it_was(member, owner_client, case):
    def independent():
        return {(each.first, each.second): each.jaccard for each in rater_agreement([case.pk]) if each.independent}

    imported = case.reference_id
    send(member("ana", Role.BLIND_RATER), case, columns(0, 80), blind=True)
    send(owner_client, case, columns(0, 20), blind=True)
    study = {("", "ana"): 0.5, ("", "owner"): 0.5, ("ana", "owner"): 0.25}
    assert independent() == study
    send(owner_client, case, columns(0, 41), reference=imported)
    assert independent() == study
    assert [each.jaccard for each in rater_agreement([case.pk]) if not each.independent] == [41 / 80]

    case.agreements.all().delete()
    start_job(recompare, dataset=None, args={"after": 0})
    do_all_work()
    assert independent() == study


def test_a_mask_drawn_with_other_outlines_in_view_is_no_independent_opinion(owner_client, case, dataset):
    send(owner_client, case, columns(0, 80))
    assert [each.independent for each in rater_agreement([case.pk])] == [False]
    bare, shown, predicted = (add_case(dataset, name, reference=False) for name in "bcd")
    predict(predicted, configure("otsu"))
    for each, fields in (bare, {}), (shown, {"guided": "true"}), (predicted, {}):
        send(owner_client, each, columns(0, 80), **fields)
    assert [each.reference.origin for each in (bare, shown, predicted)] == ["drawn", "redrawn", "redrawn"]


def test_blind_rater_sees_only_their_own_drawing(member, owner_client, dataset):
    case = add_case(dataset, "a", diagnosis="melanoma")
    case.tags.create(text="telltale")
    prediction = finished_run(dataset, "otsu").results.get().prediction
    ana = member("ana", Role.BLIND_RATER)
    for url in (dataset.get_absolute_url(), f"/blind/{case.blind_id}/"):
        page = ana.get(url, follow=True).text
        assert not any(word in page for word in ("melanoma", "telltale", "rle.json", "<path"))
    send(ana, case, columns(0, 80), blind=True)
    own = case.references.get(rater="ana")
    statuses = {each == own: ana.get(f"/references/{each.pk}/rle.json").status_code for each in case.references.all()}
    assert statuses == {True: 200, False: 403}
    assert ana.get(f"/predictions/{prediction.pk}/rle.json").status_code == 403
    assert "0 left" in ana.get(f"/datasets/{dataset.pk}/draw/").text

    send(owner_client, case, columns(0, 50), reference=case.reference_id)
    assert "rle.json" not in owner_client.get(f"/blind/{case.blind_id}/").text


def test_viewer_cannot_draw(member, case):
    assert send(member("vic", Role.VIEWER), case, columns(0, 80), blind=True).status_code == 403

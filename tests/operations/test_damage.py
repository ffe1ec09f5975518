"""Stored files that have gone, or changed on the disk."""

from io import StringIO
from itertools import product

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from lesionweb.datasets.models import Case
from lesionweb.storage.files import is_sound
from tests import made_up
from tests.factories import add_case, finished_run, set_reference


@pytest.fixture(autouse=True)
def own_storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path


def zero(file):
    with open(default_storage.path(file.name), "r+b") as stored:  # noqa: PTH123
        stored.seek(file.size // 2)
        stored.write(bytes(min(512, file.size // 4)))


def lose(file):
    default_storage.delete(file.name)


def verified():
    out = StringIO()
    try:
        call_command("verify", stdout=out)
    except CommandError as error:
        out.write(str(error))
    return out.getvalue()


@pytest.fixture(params=product(["photo", "mask"], ["damaged", "missing"]), ids=" ".join)
def harmed(request, dataset):
    """The bad one of two cases, which of its files is harmed, and how."""
    what, fault = request.param
    bad = add_case(dataset, "bad")
    add_case(dataset, "good", seed=1)
    assert verified() == "All 6 stored files are sound.\n"
    {"damaged": zero, "missing": lose}[fault](bad.photo if what == "photo" else bad.reference.mask)
    return bad, what, fault


def test_a_damaged_case_gets_no_score_and_its_pages_say_so(owner_client, dataset, harmed):
    bad, what, fault = harmed
    run, cause = finished_run(dataset, "otsu"), f"The stored {what} is {fault}."
    failed, scored = run.results.order_by("run_case__case__name")
    assert (run.state, run.failed_count, failed.score, cause in failed.error) == ("finished", 1, None, True)
    assert scored.score.values["jaccard"] > 0.5
    for page in ("", f"?run={run.pk}", "edit/", "stages/"):
        response = owner_client.get(f"/cases/{bad.pk}/{page}")
        assert (response.status_code, cause in response.text) == (200, True), page
    assert owner_client.get(f"/runs/{run.pk}/tables/").status_code == 200


def test_verify_names_a_damaged_case(harmed):
    _, what, fault = harmed
    line, summary = verified().splitlines()
    assert line.startswith(f"Synthetic, case bad: the {'photo' if what == 'photo' else 'reference'} is {fault}")
    assert summary.startswith("Missing or damaged: 1 of")


def test_a_damaged_file_is_refused_by_name_and_never_sent(owner_client, dataset):
    zero((case := add_case(dataset, "a")).thumbnail)
    response = owner_client.get(f"/cases/{case.pk}/thumbnail.jpg")
    assert (response.status_code, "The stored thumbnail is damaged." in response.text) == (424, True)


def test_a_new_run_restores_a_methods_damaged_mask(dataset):
    case = add_case(dataset, "a")
    prediction = finished_run(dataset, "otsu").results.get().prediction
    found = prediction.read()
    zero(prediction.mask)
    set_reference(case, found)
    assert finished_run(dataset, "otsu").results.get().score.values["jaccard"] == 1
    assert "are sound" in verified()


def test_a_photo_of_the_first_release_is_checked_by_its_rows_hash(dataset):
    case = add_case(dataset, "a")
    Case.objects.update(photo=default_storage.save(f"photos/00/{'0' * 32}.png", ContentFile(case.read_photo())))
    assert "are sound" in verified()
    zero(Case.objects.get().photo)
    assert "the photo is damaged" in verified()


@given(st.data())
def test_a_mask_of_the_first_release_is_checked_by_its_own_checksums(data):
    name, whole = f"masks/00/{'0' * 32}.png", made_up.mask()
    at = data.draw(st.integers(0, len(whole) - 13))  # The last twelve bytes only say that it has ended.
    assert is_sound(name, whole)
    assert not is_sound(name, whole[:at])
    assert not is_sound(name, whole[:at] + bytes([whole[at] ^ data.draw(st.integers(1, 255))]) + whole[at + 1 :])

"""Undoing an import, and replacing or deleting a case."""

from io import BytesIO

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.urls import reverse

from lesionweb.datasets.models import ImportItem, Reference, Role
from lesionweb.datasets.references.revisions import correct_reference
from lesionweb.evaluation.configurations.services import resolve, saved_configurations
from lesionweb.importing.services import begin_import, discard_import
from lesionweb.importing.undoing import undo_import
from segmentation.errors import InputError
from tests.factories import do_all_work, finished_run
from tests.importing import import_files, outcomes, stored_files, worked_on
from tests.made_up import disc, mask, photo

FIRST, SECOND = disc(), disc(radius=0.2)
FILES = {"a.jpg": photo(0), "a_mask.png": mask(FIRST), "t.csv": b"image,dx\na,nv\n"}


def undone(intake, **who):
    undo_import(intake=intake, **who)
    worked_on(intake)
    assert not intake.stopped, intake.job.problem
    return intake


def everything(dataset):
    return list(dataset.cases.values()), list(Reference.objects.values()), stored_files()


@pytest.mark.parametrize("choice", ["replace", "rater"])
def test_undoing_leaves_the_dataset_as_it_was(dataset, owner_client, django_capture_on_commit_callbacks, choice):
    with django_capture_on_commit_callbacks(execute=True):
        import_files(dataset, FILES)
    before = everything(dataset)
    files = {
        "b.jpg": photo(1),
        "b_gt.png": mask(),
        "a_gt.png": mask(SECOND),
        "u.csv": b"image,dx,age\na,mel,4\n",
        "c_gt.png": mask(),
    }
    with django_capture_on_commit_callbacks(execute=True):
        intake = import_files(dataset, files, second_mask=choice)
        assert everything(dataset)[0][0] != before[0][0]
        url = reverse("importing:undo", args=[intake.pk])
        assert "This removes 1 case, 2 masks and the values from 1 table." in owner_client.get(url).text
        for _ in range(2):
            owner_client.post(url)
        worked_on(intake)
    assert everything(dataset) == before
    assert "has been undone" in owner_client.get(intake.get_absolute_url()).text


def test_case_that_someone_has_corrected_stays(dataset, owner):
    intake = import_files(dataset, FILES | {"b.jpg": photo(1)})
    case = dataset.cases.get(name="a")
    correct_reference(case=case, mask=SECOND, rater=owner, based_on=case.reference, started_from=case.reference)
    undone(intake)
    assert np.array_equal(dataset.cases.get().reference.read(), SECOND)


def test_other_imports_masks_wait_for_their_photos_again(dataset):
    masks = import_files(dataset, {"a_mask.png": mask(FIRST)})
    undone(import_files(dataset, {"a.jpg": photo(0)}))
    assert outcomes(masks) == {"a_mask.png": "waiting"} and not dataset.cases.exists()
    import_files(dataset, {"a.jpg": photo(1)})
    assert np.array_equal(dataset.cases.get().reference.read(), FIRST)


def test_runs_go_with_an_import_only_if_an_owner_says_so(dataset, owner):
    import_files(dataset, FILES)
    import_files(dataset, {"a.png": mask(FIRST)}, method="mine")
    second = import_files(dataset, {"a.png": mask(SECOND)}, method="mine")
    finished_run(dataset, "mine")
    dataset.memberships.update(role=Role.EDITOR)
    with pytest.raises(InputError, match="only an owner"):
        undone(second, user=owner)
    with pytest.raises(CommandError, match=r"1 run and the predictions mine v2.*--with-runs"):
        call_command("undo_import", "--dataset", dataset.name)
    call_command("undo_import", "--dataset", dataset.name, "--with-runs")
    assert resolve("mine", dataset)[0].version == "1" and not dataset.runs.exists()
    for _ in range(2):
        call_command("undo_import", "--dataset", dataset.name)
    assert not (saved_configurations(dataset, None) or dataset.cases.exists())


@pytest.mark.parametrize("masks", ["keep", "delete"])
def test_owner_replaces_a_photo_and_its_results_go(dataset, owner_client, masks):
    import_files(dataset, FILES)
    run, larger = finished_run(dataset, "otsu"), photo(1, shape=(96, 128))
    url = reverse("importing:change_case", args=[dataset.cases.get().pk])
    assert owner_client.post(url, {"photo": BytesIO(larger), "masks": masks}, follow=True).status_code == 200
    case = dataset.cases.get()
    assert (case.name, case.attributes["diagnosis"], case.read_photo()) == ("a", "nevus", larger)
    assert bool(case.reference) == (masks == "keep")
    assert not (case.predictions.exists() or run.cases.exists())


@pytest.mark.parametrize("masks", ["keep", "delete"])
def test_a_photo_is_not_replaced_by_a_mask_or_by_one_that_its_masks_do_not_fit(dataset, owner_client, masks):
    import_files(dataset, FILES)
    url = reverse("importing:change_case", args=[dataset.cases.get().pk])
    assert owner_client.post(url, {"photo": BytesIO(mask()), "masks": masks}).status_code == 400
    assert owner_client.post(url, {"photo": BytesIO(photo(shape=(64, 64))), "masks": "keep"}).status_code == 400


def test_owner_deletes_a_case_with_its_files(dataset, owner_client, django_capture_on_commit_callbacks):
    before = stored_files()
    with django_capture_on_commit_callbacks(execute=True):
        import_files(dataset, FILES)
        run = finished_run(dataset, "otsu")
        owner_client.post(reverse("importing:remove_case", args=[dataset.cases.get().pk]))
        do_all_work()
    assert not dataset.cases.exists() and stored_files() == before
    assert owner_client.get(run.get_absolute_url(), follow=True).status_code == 200


def test_discarding_more_files_than_sqlite_takes_values_in_a_query(dataset, monkeypatch):
    intake = begin_import(dataset=dataset)
    ImportItem.objects.bulk_create(ImportItem(intake=intake, path=f"{number}.png") for number in range(300))
    monkeypatch.setattr("lesionweb.storage.orphans.ROWS_PER_DELETION", 100)
    monkeypatch.setattr("lesionweb.storage.orphans.NAMES_PER_QUERY", 100)
    sizes = []

    def count_values(execute, sql, params, many, context):
        sizes.append(len(params or ()))
        return execute(sql, params, many, context)

    with connection.execute_wrapper(count_values):
        discard_import(intake=intake)
    assert (ImportItem.objects.count(), max(sizes) < 200) == (0, True)

from datetime import timedelta
from os import utime

import pytest
from django.core.files.storage import default_storage
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from lesionweb.datasets.models import Activity, Dataset
from lesionweb.datasets.services import create_dataset
from lesionweb.evaluation.configurations.services import configure
from lesionweb.evaluation.runs.services import start_run
from lesionweb.jobs.control import start_job
from lesionweb.operations import deleting, sweeping
from lesionweb.operations.backups.rows import stored_models
from lesionweb.storage.files import store
from lesionweb.storage.orphans import file_fields
from tests import made_up
from tests.factories import add_case, do_all_work, finished_run
from tests.importing import import_files, upload_files

pytestmark = pytest.mark.django_db(transaction=True)  # Files go when the transaction commits.


@pytest.fixture
def files(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return lambda: {str(path.relative_to(tmp_path)) for path in tmp_path.glob("*/*/*")}


def counts():
    kept_anyway = {"activity", "configuration", "worker", "job", "dbtaskresult"}
    return {
        model: model._base_manager.count() for model in stored_models() if model._meta.model_name not in kept_anyway
    }


def fill(dataset):
    photos = {f"c{seed}.jpg": made_up.photo(seed) for seed in range(3)}
    import_files(dataset, photos | {"c0_mask.png": made_up.mask(), "waiting_mask.png": made_up.mask()})
    import_files(dataset, {"c0.png": made_up.mask()}, method="mine")
    finished_run(dataset, "mine", "otsu")
    upload_files(dataset, {"unfinished.jpg": made_up.photo(9)})
    start_run(dataset=dataset, configurations=[configure("threshold")])


def test_deleting_says_what_will_go_wants_the_name_and_leaves_only_other_datasets(owner_client, owner, dataset, files):
    add_case(dataset, "kept")
    finished_run(dataset, "otsu")
    before = counts(), files()
    fill(doomed := create_dataset(name="Doomed", owner=owner))
    url = f"/datasets/{doomed.pk}/delete/"
    page = owner_client.get(url).text
    assert all(line in page for line in ("3 photos", "1 reference mask<", "4 predicted masks", "2 runs"))
    assert owner_client.post(url, {"name": "Synthetic"}).status_code == 400
    assert doomed.cases.count() == 3

    owner_client.post(url, {"name": "Doomed"})
    do_all_work()
    assert (counts(), files()) == before
    entry = Activity.objects.get(action="deleted")
    assert (entry.username, entry.dataset_name) == ("owner", "Doomed")


def test_a_large_dataset_is_hidden_at_once_and_workers_finish_it(owner_client, owner, dataset, files, monkeypatch):
    fill(dataset)
    with monkeypatch.context() as patch:
        patch.setattr(deleting, "REQUEST_SECONDS", 0)
        assert not deleting.delete_dataset(dataset=dataset, typed_name="Synthetic", by=owner)
    assert owner_client.get(dataset.get_absolute_url()).status_code == 404
    do_all_work()
    assert (Dataset.objects.count(), files()) == (0, set())


@pytest.mark.parametrize("work", ["import", "run"])
def test_deleting_in_the_middle_of_a_turn_is_not_called_done_and_leaves_no_file(dataset, files, monkeypatch, work):
    if work == "import":
        upload_files(dataset, {f"c{seed}.jpg": made_up.photo(seed) for seed in range(3)})
    else:
        add_case(dataset, "a")
        start_run(dataset=dataset, configurations=[configure("otsu")])
    said_done, save = [], default_storage.save

    def save_then_delete(*args):
        name = save(*args)
        if not said_done:
            said_done.append(deleting.delete_dataset(dataset=dataset, typed_name="Synthetic", by=None))
        return name

    monkeypatch.setattr(default_storage, "save", save_then_delete)
    do_all_work()
    assert (said_done, Dataset.objects.count(), files()) == ([False], 0, set())


def sweep():
    start_job(sweeping.sweep, dataset=None)
    do_all_work()


def age(names, days):
    then = (timezone.now() - timedelta(days=days)).timestamp()
    for name in names:
        utime(default_storage.path(name), (then, then))


@pytest.fixture
def old_database():
    first = MigrationRecorder.Migration.objects.earliest("applied")
    rows = MigrationRecorder.Migration.objects.filter(pk=first.pk)
    rows.update(applied=timezone.now() - timedelta(days=10))
    yield
    rows.update(applied=first.applied)


def test_the_sweep_removes_only_day_old_orphans_of_this_database(dataset, files, old_database):
    add_case(dataset, "a")
    orphan, earlier = store(b"x", "masks", ".png"), store(b"x", "masks", ".png")
    age(files(), days=2)
    age([earlier], days=20)
    store(b"its row is on the way", "masks", ".png")
    before = files()
    sweep()
    assert before - files() == {orphan}


def test_another_databases_files_are_never_swept(files, old_database, tmp_path):
    (tmp_path / sweeping.OWNER_NOTE).write_text("another")
    age([name := store(b"x", "masks", ".png")], days=2)
    sweep()
    assert files() == {name}


def test_every_file_can_be_looked_up_by_name_so_that_deleting_is_linear():
    fields = [model._meta.get_field(name) for model in stored_models() for name in file_fields(model)]
    assert fields
    assert [field for field in fields if not field.db_index] == []

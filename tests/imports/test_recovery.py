import os
import random
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from lesionweb.datasets.models import Dataset, Import, ImportItem, Reference
from lesionweb.importing import parts, references
from lesionweb.importing.parts import Piece, add_parts
from lesionweb.importing.services import STEPS, begin_import, discard_import, start_import
from lesionweb.jobs.foreground import work_once
from lesionweb.jobs.models import MAX_TRIES
from lesionweb.jobs.turns import Turn
from segmentation.errors import InputError
from tests.factories import set_reference
from tests.importing import import_files, outcomes, upload_files, worked_on
from tests.made_up import disc, mask, photo, tarred, write, zipped

FILES = {
    **{f"{folder}/1.jpg": photo(at) for at, folder in enumerate("abc")},
    **{f"{folder}/1_mask.png": mask(disc(radius=0.1 * at)) for at, folder in enumerate("abc", 1)},
    "a/1_mask2.png": mask(),
    "t.csv": b"image,age\nb/1,40\n",
}


def contents(dataset):
    cases = dataset.cases.order_by("name").values_list("name", "sha256", "attributes", "reference__area")
    masks = Reference.objects.filter(case__dataset=dataset).values_list("case__name", "rater", "area")
    return list(cases), sorted(masks)


@pytest.mark.parametrize("name", ["all.zip", "all.tgz"])
def test_import_that_stops_after_every_file_equals_an_undisturbed_one(dataset, monkeypatch, name):
    files = {name: zipped(FILES) if name == "all.zip" else tarred(FILES, "gz")}
    import_files(dataset, files, second_mask="rater")
    monkeypatch.setattr(Turn, "over", True)
    monkeypatch.setattr("lesionweb.importing.placing.BATCH_SIZE", 1)
    other = Dataset.objects.create(name="Disturbed")
    assert import_files(other, files, second_mask="rater").items.count() == len(FILES)
    assert contents(other) == contents(dataset)
    assert [name for name, *_ in contents(other)[0]] == ["a/1", "b/1", "c/1"]


def test_parts_may_come_in_any_order_and_twice(dataset):
    data, intake = zipped(FILES), begin_import(dataset=dataset)
    offsets = list(range(0, len(data), 1000))
    for count, offset in enumerate(random.Random(1).sample(offsets, len(offsets)) + offsets[:2]):
        if 0 < count < len(offsets):
            with pytest.raises(InputError, match=r"all\.zip has not arrived in full"):
                start_import(intake=intake)
        part = data[offset : offset + 1000]
        add_parts(intake=intake, pieces=[Piece("all.zip", len(data), offset, len(part))], data=part)
    start_import(intake=intake)
    worked_on(intake)
    assert dataset.cases.get(name="b/1").photo.read() == FILES["b/1.jpg"]
    with pytest.raises(InputError, match="has ended"):
        add_parts(intake=intake, pieces=[Piece("late.jpg", 1, 0, 1)], data=b"x")


def test_file_past_the_limit_is_refused_without_being_sent(dataset):
    intake = begin_import(dataset=dataset)
    with pytest.raises(InputError, match="limit of 256 MB"):
        add_parts(intake=intake, pieces=[Piece("big.tif", 10**9, 0, 1)], data=b"x")
    add_parts(intake=intake, pieces=[Piece("big.tif", 10**9, 0, 0), Piece("PH2.rar", 10**8, 0, 0)], data=b"")
    start_import(intake=intake)
    reasons = dict(worked_on(intake).items.values_list("path", "reason"))
    assert "limit of 256 MB" in reasons["big.tif"] and "unpack it first" in reasons["PH2.rar"]


def test_full_disk_holds_an_import_up_and_loses_nothing(dataset, settings):
    intake = upload_files(dataset, FILES)
    settings.RESERVE_BYTES = 2**60
    for _ in STEPS:
        work_once()
    assert "disk is full" in Import.objects.get().job.problem
    settings.RESERVE_BYTES = 0
    assert "refused" not in outcomes(worked_on(intake)).values()
    assert dataset.cases.count() == 3


def test_storage_that_cannot_be_read_is_not_blamed_on_the_files(dataset, settings):
    intake = upload_files(dataset, {"all.zip": zipped(FILES)})
    stored = settings.MEDIA_ROOT / intake.parts.get().file.name
    hidden = stored.rename(stored.with_suffix(".away"))
    assert not work_once() and not intake.items.exists()
    hidden.rename(stored)
    assert worked_on(intake).items.count() == len(FILES)


def test_file_that_keeps_stopping_the_worker_is_left_out_alone(dataset):
    intake = upload_files(dataset, {"a.jpg": photo(0), "b.jpg": photo(1)})
    work_once()
    ImportItem.objects.filter(path="a.jpg").update(tries=MAX_TRIES)
    assert outcomes(worked_on(intake)) == {"a.jpg": "refused", "b.jpg": "imported"}


def test_mask_does_not_overwrite_an_edit_that_was_saved_while_it_was_read(dataset, monkeypatch):
    import_files(dataset, {"a.jpg": photo()})
    intake, store = upload_files(dataset, {"a_mask.png": mask()}), references.take_draft

    def edit_meanwhile(*args, **fields):
        monkeypatch.undo()
        set_reference(dataset.cases.get(), disc(radius=0.1), origin="drawn")
        return store(*args, **fields)

    monkeypatch.setattr(references, "take_draft", edit_meanwhile)
    assert outcomes(worked_on(intake)) == {"a_mask.png": "asking"}
    assert dataset.cases.get().reference.origin == "drawn"


def test_discarded_import_stops_and_keeps_nothing_unplaced(dataset, monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 2000)
    intake = upload_files(dataset, {"all.zip": zipped(FILES)})
    work_once()
    discard_import(intake=intake)
    assert not work_once()
    assert not (dataset.imports.exists() or dataset.cases.exists())


def test_killed_command_carries_on_when_run_again(installation, tmp_path):
    files = {f"{at}.jpg": photo(at) for at in range(250)} | {f"{at}_mask.png": mask() for at in range(250)}
    command = ["import_dataset", write(tmp_path / "set", files), "--dataset", "Synthetic"]
    process = installation.start(*command)
    with closing(sqlite3.connect(installation.folder / "db.sqlite3", timeout=30)) as database:
        while process.poll() is None and not database.execute("select 1 from datasets_importitem").fetchone():
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        assert database.execute("select stage from datasets_import").fetchall() != [("done",)]
        assert "250 new cases and 250 new masks" in installation.run(*command).stdout
        counts = [f"(select count(*) from datasets_{table})" for table in ("import", "importitem", "case", "reference")]
        assert database.execute(f"select {','.join(counts)}").fetchone() == (1, 500, 250, 250)

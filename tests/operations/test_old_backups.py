import csv
import hashlib
from pathlib import Path

import pytest

from tests.lab import query, stored_files_of

BACKUPS = sorted(Path(__file__).with_name("backups").glob("*.tar.gz"))


def table(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_there_is_a_backup_to_restore():
    assert BACKUPS


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.name)
def test_every_versions_backup_restores_to_the_report_that_it_gave_then(backup, installation, tmp_path):
    installation.run("restore", backup)
    installation.run("report", "#1", "--out", tmp_path / "now.csv")
    then, now = table(backup.with_name(backup.name.replace(".tar.gz", ".csv"))), table(tmp_path / "now.csv")
    assert then
    assert [{column: row[column] for column in then[0]} for row in now] == then  # Later versions may add columns.
    hashes = dict(query(installation, "SELECT photo, sha256 FROM datasets_case"))
    files = stored_files_of(installation)
    assert {name: hashlib.sha256(files[name]).hexdigest() for name in hashes} == hashes


def test_a_run_an_import_and_a_deletion_that_the_first_release_left_unfinished_are_carried_on(installation):
    installation.run("restore", Path(__file__).with_name("backups") / "unfinished" / "0.1.0.tar.gz")
    assert query(installation, "SELECT state, done_count FROM evaluation_run") == [("running", 1)]
    installation.python("from tests.factories import do_all_work; do_all_work()")
    assert query(installation, "SELECT state, done_count, failed_count FROM evaluation_run") == [("finished", 3, 0)]
    cases = "SELECT COUNT(*), COUNT(reference_id) FROM datasets_case WHERE dataset_id = {}"
    assert [query(installation, cases.format(pk)) for pk in (1, 3)] == [[(3, 3)], [(0, 0)]]
    assert "are sound" in installation.run("verify").stdout

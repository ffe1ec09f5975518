import gzip
import hashlib
import io
import json
import random
import shutil
import sqlite3
import tarfile
from contextlib import closing

import pytest

from lesionweb.operations.backups import archive
from segmentation.errors import InputError
from tests.installation import Installation
from tests.lab import fill, rows_of, stored_files_of


@pytest.fixture(scope="module")
def lab(tmp_path_factory, migrated_folder):
    return fill(Installation(shutil.copytree(migrated_folder, tmp_path_factory.mktemp("lab") / "data")))


@pytest.fixture(scope="module")
def backup(lab):
    path = lab.folder.parent / "backup.tar.gz"
    lab.rows = rows_of(lab)
    lab.run("backup", path)
    return path


@pytest.fixture
def copy_of_lab(lab, tmp_path):
    return Installation(shutil.copytree(lab.folder, tmp_path / "copy"))


def unpack(path):
    with tarfile.open(path) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def pack(members, path):
    with tarfile.open(path, "w:gz") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return path


def refusal(path):
    with path.open("rb") as file, pytest.raises(InputError) as raised:
        archive.verify(file, path.with_name("rows"))
    return str(raised.value)


def test_a_restore_has_every_row_and_file_and_is_then_not_overwritten(lab, backup, installation):
    cut_short = installation.folder / "files" / min(stored_files_of(lab))  # What a killed restore leaves.
    cut_short.parent.mkdir(parents=True)
    cut_short.write_bytes(b"half")
    installation.run("restore", backup)
    assert rows_of(installation) == lab.rows
    assert stored_files_of(installation) == stored_files_of(lab)
    again = installation.run("restore", backup, check=False)
    assert again.returncode == 1
    assert "already has data" in again.stderr


def test_the_archive_is_private_lists_its_hashes_and_lets_nobody_in(lab, backup, tmp_path):
    members = unpack(backup)
    listed = dict(line.split("  ")[::-1] for line in members.pop("SHA256SUMS").decode().splitlines())
    assert listed == {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}
    assert json.loads(members["manifest.json"])["format"] == 1
    assert backup.stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(lab.folder / "db.sqlite3")) as live:
        [(session,)] = live.execute("SELECT session_key FROM django_session")
    everything = gzip.decompress(backup.read_bytes())
    assert session.encode() not in everything
    assert (lab.folder / "secret_key").read_bytes() not in everything


def test_any_changed_byte_and_any_cut_is_refused(backup, tmp_path):
    whole, chance, damaged = backup.read_bytes(), random.Random(0), tmp_path / "damaged"
    for at in [10, len(whole) - 1, *chance.sample(range(10, len(whole)), 20)]:  # Gzip's first ten hold no content.
        for content in whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]:
            damaged.write_bytes(content)
            assert "damaged" in refusal(damaged)


def test_a_well_formed_archive_with_other_contents_is_refused(backup, tmp_path):
    members = unpack(backup)
    photo = next(name for name in members if name.startswith("files/photos"))
    assert "do not match" in refusal(pack(members | {photo: b"another"}, tmp_path / "changed"))
    assert "do not match" in refusal(pack({n: c for n, c in members.items() if n != photo}, tmp_path / "less"))
    assert "newer" in refusal(pack(members | {"manifest.json": b'{"format": 2}'}, tmp_path / "newer"))
    assert "not a backup" in refusal(pack({"photo.jpg": b""}, tmp_path / "other"))


def test_rows_from_a_newer_version_are_refused(backup, installation, tmp_path):
    members, rows = unpack(backup), tmp_path / "rows"
    rows.write_bytes(members["rows.sqlite3"])
    with closing(sqlite3.connect(rows)) as db, db:
        db.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('datasets', '9999_later', '2030-01-01')")
    with (tmp_path / "newer").open("wb") as out, archive.writing(out, {}, tmp_path) as writer:
        writer.add("rows.sqlite3", io.BytesIO(rows.read_bytes()))
    assert "newer version" in installation.run("restore", tmp_path / "newer", check=False).stderr


def test_a_backup_does_not_overwrite(lab, backup):
    before = backup.read_bytes()
    assert "never overwrites" in lab.run("backup", backup, check=False).stderr
    assert backup.read_bytes() == before


def test_a_lost_file_is_reported_and_the_rest_is_saved(copy_of_lab, tmp_path):
    lost, *kept = stored_files_of(copy_of_lab)
    (copy_of_lab.folder / "files" / lost).unlink()
    done = copy_of_lab.run("backup", tmp_path / "backup", check=False)
    assert (done.returncode, lost in done.stderr) == (1, True)
    assert {name[6:] for name in unpack(tmp_path / "backup") if name.startswith("files/")} == set(kept)


DELETE_DURING_BACKUP = """
from pathlib import Path
from threading import Thread
from lesionweb.datasets.deletion import delete_with_files
from lesionweb.datasets.models import Case
from lesionweb.operations.backups import saving

def delete_then_add(*args, add=saving._add_file):
    user = Thread(target=delete_with_files, args=[Case.objects.filter(name="b")])
    user.start(), user.join()
    return add(*args)

saving._add_file = delete_then_add
print(saving.back_up(Path({path!r})).lost)
"""


def test_a_case_deleted_during_a_backup_leaves_no_row_without_its_file(lab, copy_of_lab, installation, tmp_path):
    assert copy_of_lab.python(DELETE_DURING_BACKUP.format(path=str(tmp_path / "backup"))) == "0\n"
    installation.run("restore", tmp_path / "backup")
    assert rows_of(installation) == rows_of(copy_of_lab)
    assert stored_files_of(installation) == stored_files_of(copy_of_lab) != stored_files_of(lab)


def test_a_restore_keeps_out_of_another_databases_storage(lab, backup, installation):
    shutil.copytree(lab.folder / "files", installation.folder / "files")
    (installation.folder / "files" / "database.txt").write_text("another")
    assert "another database's files" in installation.run("restore", backup, check=False).stderr

import gzip
import hashlib
import io
import json
import os
import random
import shutil
import sqlite3
import subprocess
import tarfile
from contextlib import closing

import pytest

from lesionweb.operations.backups import archive
from segmentation.errors import InputError
from tests.installation import MANAGE, Installation
from tests.lab import fill, query, rows_of, stored_files_of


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
        archive.verify(file, path.with_name("rows"), path.with_name("index"))
    return str(raised.value)


def test_a_restore_has_every_row_and_file_and_is_then_not_overwritten(lab, backup, installation):
    cut_short = installation.folder / "files" / min(stored_files_of(lab))  # What a killed restore leaves.
    cut_short.parent.mkdir(parents=True)
    cut_short.write_bytes(min(stored_files_of(lab).items())[1][:50])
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
    whole, rng, damaged = backup.read_bytes(), random.Random(0), tmp_path / "damaged"
    for at in [10, len(whole) - 1, *rng.sample(range(10, len(whole)), 20)]:  # Gzip's first ten hold no content.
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


def test_a_backup_replaces_a_file_only_when_told_to(lab, tmp_path):
    (theirs := tmp_path / "thesis.tar.gz").write_bytes(b"years of work")
    assert "--overwrite" in lab.run("backup", theirs, check=False).stderr
    assert theirs.read_bytes() == b"years of work"
    lab.run("backup", theirs, "--overwrite")
    assert "manifest.json" in unpack(theirs)


INTERRUPTED_BACKUP = """
import os, signal
from pathlib import Path
from django.core.management import call_command
from lesionweb.operations.backups import archive

def add_then_interrupt(self, name, content, add=archive.Writer.add):
    add(self, name, content)
    if name == archive.ROWS:
        {interruption}

archive.Writer.add = add_then_interrupt
call_command("backup", path := {path!r})
"""


def interrupt_backup(lab, path, interruption):
    code = INTERRUPTED_BACKUP.format(path=str(path), interruption=interruption)
    return lab.run("shell", "--command", code, check=False)


def test_a_backup_spares_a_file_that_appears_under_its_name_meanwhile(lab, tmp_path):
    assert "--overwrite" in interrupt_backup(lab, tmp_path / "b", "Path(path).write_text('theirs')").stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


def test_a_killed_backup_leaves_no_photo_and_the_next_one_clears_the_rest(lab, tmp_path):
    assert interrupt_backup(lab, tmp_path / "b", "os.kill(os.getpid(), signal.SIGKILL)").returncode == -9
    left = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert left and not any(content[:200] in left for content in stored_files_of(lab).values())
    (tmp_path / ".unfinished-backup-0_1_left").mkdir()
    interrupt_backup(lab, tmp_path / "b", "os.kill(os.getpid(), signal.SIGTERM)")
    assert not list(tmp_path.iterdir())


def test_a_mistyped_data_folder_is_refused_and_not_made(installation, tmp_path):
    for site, cause in (Installation(tmp_path / "dtaa"), "no lesionweb data in"), (installation, "nothing to back up"):
        done = site.run("backup", tmp_path / "b", check=False)
        assert (done.returncode, cause in done.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == [installation.folder]


def test_a_read_only_data_folder_is_backed_up_with_what_is_still_in_its_log(copy_of_lab, installation, tmp_path):
    rename = (
        "from lesionweb.datasets.models import Dataset; Dataset.objects.update(name='Logged'); import os; os._exit(0)"
    )
    copy_of_lab.python(rename)
    (copy_of_lab.folder / "db.sqlite3-shm").unlink()
    before = sorted(copy_of_lab.folder.rglob("*"))
    for path in copy_of_lab.folder, *before:
        path.chmod(0o500 if path.is_dir() else 0o400)
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    subprocess.run([*unprivileged, *MANAGE, "backup", tmp_path / "b"], env=copy_of_lab.environment, check=True)
    assert (sorted(copy_of_lab.folder.rglob("*")), copy_of_lab.folder.stat().st_mode & 0o777) == (before, 0o500)
    installation.run("restore", tmp_path / "b")
    assert query(installation, "SELECT name FROM datasets_dataset") == [("Logged",)]
    assert stored_files_of(installation) == stored_files_of(copy_of_lab)


def test_bad_files_are_named_and_the_rest_is_saved_and_restored(copy_of_lab, installation, tmp_path):
    lost, changed, *kept = (name for name in stored_files_of(copy_of_lab) if name.startswith("photos"))
    (copy_of_lab.folder / "files" / lost).unlink()
    with (copy_of_lab.folder / "files" / changed).open("r+b") as file:
        file.seek(1000), file.write(bytes(512))
    saved, restored = (
        copy_of_lab.run("backup", tmp_path / "b", check=False),
        installation.run("restore", tmp_path / "b"),
    )
    assert (saved.returncode, f"is missing ({lost})" in saved.stderr, f"is damaged ({changed})" in saved.stderr) == (
        1,
    ) * 3
    assert lost in restored.stderr and changed in restored.stderr
    assert set(stored_files_of(installation)) == set(stored_files_of(copy_of_lab)) - {changed} > set(kept)


def test_a_restore_replaces_a_file_only_when_told_to(lab, backup, installation):
    theirs = [installation.folder / "files" / min(stored_files_of(lab)), installation.folder / "restoring" / "notes"]
    for path in theirs:
        path.parent.mkdir(parents=True)
        path.write_text("theirs")
    assert "--overwrite" in installation.run("restore", backup, check=False).stderr
    assert [path.read_text() for path in theirs] == ["theirs", "theirs"]
    installation.run("restore", backup, "--overwrite")
    assert (stored_files_of(installation), theirs[1].read_text()) == (stored_files_of(lab), "theirs")


DELETE_DURING_BACKUP = """
from pathlib import Path
from threading import Thread
from lesionweb.storage.orphans import delete_with_files
from lesionweb.datasets.models import Case
from lesionweb.operations.backups import saving

def delete_then_read(*args, read=saving.read_stored):
    user = Thread(target=delete_with_files, args=[Case.objects.filter(name="b")])
    user.start(), user.join()
    return read(*args)

saving.read_stored = delete_then_read
print(saving.back_up(Path({path!r})).left_out)
"""


def test_a_case_deleted_during_a_backup_leaves_no_row_without_its_file(lab, copy_of_lab, installation, tmp_path):
    assert copy_of_lab.python(DELETE_DURING_BACKUP.format(path=str(tmp_path / "backup"))) == "[]\n"
    installation.run("restore", tmp_path / "backup")
    assert rows_of(installation) == rows_of(copy_of_lab)
    assert stored_files_of(installation) == stored_files_of(copy_of_lab) != stored_files_of(lab)


def test_a_restore_keeps_out_of_another_databases_storage(lab, backup, installation):
    shutil.copytree(lab.folder / "files", installation.folder / "files")
    (installation.folder / "files" / "database.txt").write_text("another")
    assert "another database's files" in installation.run("restore", backup, check=False).stderr

"""Write a backup while the site runs."""

import os
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from django.contrib.sessions.models import Session
from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS, connection, transaction
from django.utils import timezone
from django_tasks_db.models import DBTaskResult
from tqdm import tqdm

from lesionweb.datasets.models import Case, Dataset
from lesionweb.jobs.models import Worker
from lesionweb.operations.backups import archive
from lesionweb.operations.backups.names import Names
from lesionweb.operations.backups.rows import clear, copy_rows, sqlite_file, stored_files, stored_models
from lesionweb.schema import migrate_if_needed
from lesionweb.version import __version__
from segmentation.errors import InputError


@dataclass
class Contents:
    datasets: int = 0
    cases: int = 0
    files: int = 0
    lost: int = 0
    """Files that a row names, but which the storage did not have."""
    first_lost: str = ""

    def __str__(self) -> str:
        counts = {"dataset": self.datasets, "case": self.cases, "file": self.files}
        return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())


def back_up(path: Path) -> Contents:
    """Write the archive, which appears only once it is whole."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'backup.tar.gz'}.")
    if path.exists() and (path.stat().st_size or not path.is_file()):
        raise InputError(f"{path} exists, and a backup never overwrites. Choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    manifest: dict[str, object] = {"lesionweb": __version__, "made": timezone.now().isoformat(timespec="seconds")}
    with tempfile.TemporaryDirectory(prefix=".unfinished-backup-", dir=path.parent) as folder:
        scratch, draft = Path(folder), Path(folder, "archive")
        draft.touch(mode=0o600)
        with draft.open("wb") as out:
            with archive.writing(out, manifest, scratch) as writer:
                contents = _add_everything(writer, scratch)
            out.flush()
            os.fsync(out.fileno())
        draft.replace(path)
    return contents


def _add_everything(writer: archive.Writer, scratch: Path) -> Contents:
    """Add a snapshot's files and then the snapshot.

    A file goes only after its row has. So if one has gone meanwhile, a newer snapshot will not name it, and only
    what is new in that one remains to be added. A file that the newer one still names is truly lost.
    """
    rows, added = scratch / archive.ROWS, 0
    with closing(Names(scratch / "tried")) as tried, closing(Names(scratch / "absent")) as absent:
        settled = False
        while not settled:
            _snapshot(rows)
            with sqlite_file(rows) as alias:
                settled = True
                contents = Contents(Dataset.objects.using(alias).count(), Case.objects.using(alias).count())
                for name in tqdm(stored_files(alias), unit=" files", disable=None, leave=False):
                    if name in absent:
                        contents.lost, contents.first_lost = contents.lost + 1, contents.first_lost or name
                    elif name not in tried:
                        tried.update([name])
                        if _add_file(writer, name):
                            added += 1
                        else:
                            absent.update([name])
                            settled = False
    with rows.open("rb") as content:
        writer.add(archive.ROWS, content)
    contents.files = added
    return contents


def _add_file(writer: archive.Writer, name: str) -> bool:
    try:
        content = default_storage.open(name)
    except FileNotFoundError:
        return False
    with content:
        writer.add(archive.FILES + name, content)
    return True


def _snapshot(path: Path) -> None:
    """Write the rows as they are at one moment, without holding up any writer."""
    path.unlink(missing_ok=True)
    if connection.vendor == "sqlite":
        connection.cursor().execute("VACUUM INTO %s", [str(path)])
    with sqlite_file(path) as alias:
        if connection.vendor != "sqlite":
            migrate_if_needed(alias)
            with transaction.atomic(), transaction.atomic(alias):
                connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                clear(stored_models(), alias)
                copy_rows(DEFAULT_DB_ALIAS, alias)
        Session.objects.using(alias).delete()  # Each would let the archive's holder log in.
        Worker.objects.using(alias).delete()  # Frees their work for the restored site's own.
        DBTaskResult.objects.using(alias).delete()  # They will enqueue that afresh.

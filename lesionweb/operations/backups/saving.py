"""Write a backup while the site runs. Nothing is written in the data folder, which may be read-only or full."""

import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from django.contrib.sessions.models import Session
from django.db import DEFAULT_DB_ALIAS, connection, transaction
from django.utils import timezone
from django_tasks_db.models import DBTaskResult
from tqdm import tqdm

from lesionweb.accounts.models import User
from lesionweb.datasets.models import Case, Dataset
from lesionweb.downloads.models import Download
from lesionweb.jobs.models import Job, Worker
from lesionweb.operations.backups import archive
from lesionweb.operations.backups.names import Names
from lesionweb.operations.backups.rows import clear, copy_rows, sqlite_file, stored_models
from lesionweb.operations.backups.scratch import draft, scratch_folder
from lesionweb.operations.damage import describe, stored_files
from lesionweb.schema import migrate_if_needed
from lesionweb.storage.files import Damaged, read_stored
from lesionweb.version import __version__
from segmentation.errors import InputError
from segmentation.wording import counted


@dataclass
class Contents:
    datasets: int = 0
    cases: int = 0
    files: int = 0
    left_out: list[str] = field(default_factory=list)
    """A line for each file that a row names, but which is missing or damaged."""

    def __str__(self) -> str:
        counts = {"dataset": self.datasets, "case": self.cases, "file": self.files}
        return ", ".join(counted(count, noun) for noun, count in counts.items())


def back_up(path: Path, *, overwrite: bool = False) -> Contents:
    """Write the archive, which appears only once it is whole."""
    _require_free(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)
    manifest: dict[str, object] = {"lesionweb": __version__, "made": timezone.now().isoformat(timespec="seconds")}
    with scratch_folder(path.parent) as scratch:
        with draft(scratch / "archive") as out, archive.writing(out, manifest, scratch) as writer:
            contents = _add_everything(writer, scratch)
        _require_free(path, overwrite)  # It may have been hours.
        (scratch / "archive").replace(path)
    return contents


def _require_free(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'backup.tar.gz'}.")
    if path.exists(follow_symlinks=False) and not path.is_file(follow_symlinks=False):
        raise InputError(f"{path} is a link or a device. Name a plain file.")
    if path.exists() and path.stat().st_size and not overwrite:
        raise InputError(f"{path} exists. Choose another name, or add --overwrite.")


def _add_everything(writer: archive.Writer, scratch: Path) -> Contents:
    """Add a snapshot's files and then the snapshot.

    A file goes only after its row has. So if one has gone meanwhile, a newer snapshot will not name it, and only
    what is new in that one remains to be added. A file that the newer one still names is truly lost.
    """
    rows, added, bad = scratch / archive.ROWS, 0, dict[str, Damaged]()
    with closing(Names(scratch / "tried")) as tried:
        settled = False
        while not settled:
            _snapshot(rows)
            with sqlite_file(rows) as alias:
                settled = True
                contents = Contents(Dataset.objects.using(alias).count(), Case.objects.using(alias).count())
                if not (contents.datasets or User.objects.using(alias).exists()):
                    raise InputError(
                        "This installation has no user and no dataset, so there is nothing to back up. "
                        "Check LESIONWEB_DATA and DATABASE_URL."
                    )
                for name, sha256 in tqdm(stored_files(alias), unit=" files", disable=None, leave=False):
                    if name not in tried:
                        tried.update([name])
                        try:
                            writer.add(archive.FILES + name, read_stored(name, sha256))
                            added += 1
                        except Damaged as damage:
                            bad[name] = Damaged(name, damage.fault)  # Without the traceback, which holds its bytes.
                            settled = settled and damage.fault != "missing"
                contents.left_out = [line for damage in bad.values() if (line := describe(damage, alias))]
    with rows.open("rb") as content:
        writer.add(archive.ROWS, content)
    contents.files = added
    return contents


def _snapshot(path: Path) -> None:
    """Write the rows as they are at one moment, without holding up any writer."""
    path.unlink(missing_ok=True)
    if connection.vendor == "sqlite":
        _copy_sqlite(Path(connection.settings_dict["NAME"]).absolute(), path)
    else:
        migrate_if_needed()
    with sqlite_file(path) as alias:
        migrate_if_needed(alias)
        if connection.vendor != "sqlite":
            with transaction.atomic(), transaction.atomic(alias):
                connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                clear(stored_models(), alias)
                copy_rows(DEFAULT_DB_ALIAS, alias)
        Session.objects.using(alias).delete()  # Each would let the archive's holder log in.
        Worker.objects.using(alias).delete()  # Frees their work for the restored site's own,
        DBTaskResult.objects.using(alias).delete()  # which enqueue it afresh.
        Job.objects.using(alias).filter(pk__in=Download.objects.using(alias).values("job")).delete()


def _copy_sqlite(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(f"{source.as_uri()}?mode=ro", uri=True, timeout=30)) as live:
        if _is_readable(live):
            live.execute("VACUUM INTO ?", [str(target)])
            return
    # SQLite reads a database in place only beside an index of its log. There is none and none can be made, so no
    # process has it open, and plain copies are safe.
    copy = target.with_name("copy")
    shutil.copyfile(source, copy)
    with suppress(FileNotFoundError):
        shutil.copyfile(f"{source}-wal", f"{copy}-wal")
    with closing(sqlite3.connect(copy)) as database:
        database.execute("VACUUM INTO ?", [str(target)])
    copy.unlink()


def _is_readable(database: sqlite3.Connection) -> bool:
    try:
        database.execute("PRAGMA schema_version")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_IOERR_SHM")):
            return False
        raise
    return True

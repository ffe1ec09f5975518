"""Fill an empty installation from a backup."""

from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import locks
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.db import DEFAULT_DB_ALIAS, DataError, connection, transaction
from django.db.models import Model
from tqdm import tqdm
from tqdm.utils import CallbackIOWrapper

from lesionweb.datasets.activity import record
from lesionweb.datasets.models import Case, Dataset
from lesionweb.operations.backups import archive
from lesionweb.operations.backups.names import Names
from lesionweb.operations.backups.rows import attached, clear, copy_attached, copy_rows, sqlite_file, stored_models
from lesionweb.operations.backups.saving import Contents
from lesionweb.operations.backups.scratch import scratch_folder
from lesionweb.operations.damage import describe, stored_files
from lesionweb.operations.sweeping import OWNER_NOTE, storage_is_ours
from lesionweb.schema import migrate_if_needed
from lesionweb.storage.files import Damaged, mend, open_stored
from lesionweb.storage.local import LocalFiles
from segmentation.errors import InputError


def restore(path: Path, *, overwrite: bool = False) -> Contents:
    """Verify the whole archive, then write its files, then all its rows at once. It can be run again if killed."""
    _require_empty()
    with (settings.DATA / "restore.lock").open("a") as lock, path.open("rb") as file:
        locks.lock(lock, locks.LOCK_EX)
        with (
            scratch_folder(settings.DATA) as scratch,
            tqdm(total=2 * path.stat().st_size, unit="B", unit_scale=True, disable=None, leave=False) as bar,
        ):
            return _restore(file if bar.disable else CallbackIOWrapper(bar.update, file, "read"), scratch, overwrite)


def _restore(file: IO[bytes], scratch: Path, overwrite: bool) -> Contents:
    rows, index, on_sqlite = scratch / archive.ROWS, scratch / "index", connection.vendor == "sqlite"
    manifest = archive.verify(file, rows, index)
    with sqlite_file(rows) as alias, closing(Names(scratch / "wanted")) as wanted:
        migrate_if_needed(alias)
        migrate_if_needed()
        if not storage_is_ours():
            raise InputError(
                "The file storage holds another database's files. Restore into an empty folder or prefix or, if that "
                f"database is gone for good, first delete {OWNER_NOTE} from the storage."
            )
        contents = Contents(Dataset.objects.using(alias).count(), Case.objects.using(alias).count())
        wanted.update(name for name, _ in stored_files(alias))

        def files() -> Iterator[tuple[str, bytes]]:
            for name, content in archive.files(file, index):
                if wanted.pop(name):
                    contents.files += 1
                    yield name, content

        _put_files(files(), overwrite)
        absent = (Damaged(name, "missing") for name in wanted if not storages["default"].exists(name))
        contents.left_out = [describe(damage, alias) for damage in absent]
        try:
            with attached(rows) if on_sqlite else nullcontext(), transaction.atomic():
                _require_empty()
                clear([model for model in stored_models() if not _is_peoples_work(model)], DEFAULT_DB_ALIAS)
                copy_attached() if on_sqlite else copy_rows(alias, DEFAULT_DB_ALIAS)
                record(None, None, "restored", f"the backup of {manifest['made']}, with {contents}")
        except DataError as error:
            raise InputError(f"This database cannot hold a value of the backup ({error}). SQLite can.") from error
    if not on_sqlite:
        connection.cursor().execute("ANALYZE")  # Or its first pages would be planned for empty tables.
    return contents


def _put_files(files: Iterable[tuple[str, bytes]], overwrite: bool) -> None:
    storage = storages["default"]
    if isinstance(storage, LocalFiles):
        for name, content in storage.save_many(files):
            _put_over(name, content, overwrite)
    else:
        for name, content in files:
            if storage.exists(name):
                _put_over(name, content, overwrite)
            else:
                storage.save(name, ContentFile(content))


def _put_over(name: str, content: bytes, overwrite: bool) -> None:
    """Names are never reused, so the file that is there should be this one, unless a kill cut it short."""
    with open_stored(name) as file:
        there = file.read(len(content) + 1)
    if there != content:
        if not (overwrite or content.startswith(there)):
            raise InputError(
                f"The storage already has {name}, with other contents than the backup's. "
                "Add --overwrite to replace such files. No row was restored."
            )
        mend(name, content)


def _is_peoples_work(model: type[Model]) -> bool:
    return model.__module__.startswith("lesionweb.") and model._meta.app_label != "jobs"


def _require_empty() -> None:
    tables = connection.introspection.table_names()
    for model in filter(_is_peoples_work, stored_models()):
        if model._meta.db_table in tables and model._base_manager.exists():
            raise InputError(
                f"This installation already has data ({model._meta.verbose_name_plural}), and a restore never "
                "overwrites. Set LESIONWEB_DATA, and DATABASE_URL if you use it, to new places."
            )

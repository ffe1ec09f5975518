"""Fill an empty installation from a backup."""

import shutil
from contextlib import closing
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File, locks
from django.core.files.storage import default_storage as storage
from django.db import DEFAULT_DB_ALIAS, DataError, connection, transaction
from django.db.models import Model
from tqdm import tqdm
from tqdm.utils import CallbackIOWrapper

from lesionweb.datasets.activity import record
from lesionweb.datasets.models import Case, Dataset
from lesionweb.operations.backups import archive
from lesionweb.operations.backups.names import Names
from lesionweb.operations.backups.rows import clear, copy_rows, sqlite_file, stored_files, stored_models
from lesionweb.operations.backups.saving import Contents
from lesionweb.operations.sweeping import OWNER_NOTE, storage_is_ours
from lesionweb.schema import migrate_if_needed
from segmentation.errors import InputError


def restore(path: Path) -> Contents:
    """Verify the whole archive, then write its files, then all its rows at once. It can be run again if killed."""
    _require_empty()
    scratch = settings.DATA / "restoring"
    with (settings.DATA / "restore.lock").open("w") as lock, path.open("rb") as file:
        locks.lock(lock, locks.LOCK_EX)
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            with tqdm(total=2 * path.stat().st_size, unit="B", unit_scale=True, disable=None, leave=False) as bar:
                return _restore(CallbackIOWrapper(bar.update, file, "read"), scratch)
        finally:
            shutil.rmtree(scratch)


def _restore(file: IO[bytes], scratch: Path) -> Contents:
    manifest = archive.verify(file, scratch / archive.ROWS)
    with sqlite_file(scratch / archive.ROWS) as alias, closing(Names(scratch / "wanted")) as wanted:
        migrate_if_needed()
        migrate_if_needed(alias)
        if not storage_is_ours():
            raise InputError(
                "The file storage holds another database's files. Restore into an empty folder or prefix or, if that "
                f"database is gone for good, first delete {OWNER_NOTE} from the storage."
            )
        contents = Contents(Dataset.objects.using(alias).count(), Case.objects.using(alias).count())
        wanted.update(stored_files(alias))
        for member, size, content in archive.members(file):
            if (name := member.removeprefix(archive.FILES)) in wanted:
                _put_file(name, size, content)
                contents.files += 1
        try:
            with transaction.atomic():
                _require_empty()
                clear([model for model in stored_models() if not _is_peoples_work(model)], DEFAULT_DB_ALIAS)
                copy_rows(alias, DEFAULT_DB_ALIAS)
                record(None, None, "restored", f"the backup of {manifest['made']}, with {contents}")
        except DataError as error:
            raise InputError(f"This database cannot hold a value of the backup ({error}). SQLite can.") from error
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")  # Or its first pages would be planned for empty tables.
    return contents


def _put_file(name: str, size: int, content: IO[bytes]) -> None:
    if storage.exists(name):  # Names are never reused, so this is the same file, though a kill may have cut it short.
        if storage.size(name) == size:
            return
        storage.delete(name)
    file = File(content)
    file.size = size
    storage.save(name, file)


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

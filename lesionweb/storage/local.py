"""Stored files on this machine's disk."""

import errno
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage
from django.core.files.utils import validate_file_name

FLUSHES_AT_ONCE = 16

_flush_soon: ContextVar[Callable[[str], None] | None] = ContextVar("flush_soon", default=None)


def require_room(folder: os.PathLike[str] | str, size: int) -> None:
    """Stop short of filling the disk, so that the database can still log people in and delete things."""
    if shutil.disk_usage(folder).free - size < settings.RESERVE_BYTES:
        raise OSError(errno.ENOSPC, "The server's disk is full")


class LocalFiles(FileSystemStorage):
    def save_many(self, files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
        """Write files under their own names, and give back those whose name is taken.

        They reach the disk together at the end, which is many times quicker than one by one.
        """
        folders: dict[str, str] = {}
        for name, content in files:
            folder, _, last = name.rpartition("/")
            if folder not in folders:
                folders[folder] = self.path(folder)  # Refuses one that lies outside the storage.
                for each in (self.location, Path(folders[folder]).parent, folders[folder]):
                    Path(each).mkdir(mode=0o700, exist_ok=True)
            require_room(self.location, len(content))
            try:
                with open(f"{folders[folder]}/{validate_file_name(last)}", "xb", opener=_open_privately) as file:
                    file.write(content)
            except FileExistsError:
                yield name, content
        if hasattr(os, "sync"):
            os.sync()

    def _save(self, name: str, content: File[Any]) -> str:
        Path(self.location).mkdir(mode=0o700, exist_ok=True)
        require_room(self.location, content.size)
        try:
            name = super()._save(name, content)  # type: ignore[misc]
            (_flush_soon.get() or _flush)(self.path(name))  # Its row comes next, and will survive a power cut.
        except OSError:
            self.delete(name)
            raise
        return str(name)


@contextmanager
def flushing_together() -> Iterator[None]:
    """Let the files that are saved inside reach the disk at the end, which the disk can do for many at once."""
    paths: list[str] = []
    with _flush_soon.set(paths.append):
        yield
    with ThreadPoolExecutor(FLUSHES_AT_ONCE) as pool:
        list(pool.map(_flush, paths))


def _flush(path: str) -> None:
    with Path(path).open("r+b", buffering=0) as file:
        os.fsync(file.fileno())


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)

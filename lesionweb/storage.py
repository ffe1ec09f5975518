"""Stored files on this machine's disk."""

import errno
import os
import shutil
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage


class LocalFiles(FileSystemStorage):
    """Stops short of filling the disk, so that the database can still log people in and delete things."""

    def _save(self, name: str, content: File[Any]) -> str:
        Path(self.location).mkdir(mode=0o700, exist_ok=True)
        if shutil.disk_usage(self.location).free - content.size < settings.RESERVE_BYTES:
            raise OSError(errno.ENOSPC, "The server's disk is full")
        try:
            name = super()._save(name, content)  # type: ignore[misc]
            with Path(self.path(name)).open("r+b") as file:
                os.fsync(file.fileno())  # Its row comes next, and will survive a power cut.
        except OSError:
            self.delete(name)
            raise
        return str(name)

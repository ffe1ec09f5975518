"""Stored files in an S3-compatible bucket. Importing this needs the `s3` extra."""

import errno
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage


@contextmanager
def _as_disk_errors() -> Iterator[None]:
    """Jobs fail a case whose file is missing, but wait out any other OSError. An outage must be the latter."""
    try:
        yield
    except (BotoCoreError, Boto3Error, ClientError) as error:
        if isinstance(error, ClientError) and error.response["Error"].get("Code") == "NoSuchKey":
            raise FileNotFoundError(errno.ENOENT, "The stored file is missing") from error
        raise OSError(errno.EIO, f"The file storage cannot be used: {error}") from error


class S3Files(S3Storage):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(
            client_config=Config(connect_timeout=5, read_timeout=30, retries={"mode": "standard"}),
            transfer_config=TransferConfig(use_threads=False),
            max_memory_size=16 * 2**20,
            **options,
        )
        os.register_at_fork(after_in_child=self._forget_connections)

    def _forget_connections(self) -> None:
        self._connections, self._bucket = threading.local(), None

    @_as_disk_errors()
    def _open(self, name: str, mode: str = "rb") -> File[bytes]:
        # Fetched now, in one request. Fetched lazily, an outage would strike inside a decoder and pass for a bad file.
        copy = SpooledTemporaryFile(self.max_memory_size)  # noqa: SIM115  The caller closes it.
        shutil.copyfileobj(self.bucket.Object(self._normalize_name(name)).get()["Body"], copy, 2**20)
        file = File(copy, name)
        file.size = copy.tell()
        copy.seek(0)
        return file

    _save = _as_disk_errors()(S3Storage._save)
    delete = _as_disk_errors()(S3Storage.delete)
    exists = _as_disk_errors()(S3Storage.exists)
    listdir = _as_disk_errors()(S3Storage.listdir)
    size = _as_disk_errors()(S3Storage.size)
    get_modified_time = _as_disk_errors()(S3Storage.get_modified_time)

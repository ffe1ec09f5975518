"""The archive: a gzipped tar of a manifest, the stored files, the rows and, last, the SHA-256 of each.

A zip would need its whole directory in memory. This is written and read as a stream.
"""

import gzip
import hashlib
import io
import json
import tarfile
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from segmentation.errors import InputError

FORMAT = 1
MANIFEST, FILES, ROWS, SUMS = "manifest.json", "files/", "rows.sqlite3", "SHA256SUMS"
CHUNK = 2**20


def sha256(content: Any) -> str:
    return hashlib.file_digest(content, "sha256").hexdigest()


def _sum_line(name: str, content: IO[bytes]) -> bytes:
    return f"{sha256(content)}  {name}\n".encode()


class Writer:
    def __init__(self, tar: tarfile.TarFile, sums: IO[bytes]) -> None:
        self.tar, self.sums = tar, sums

    def add(self, name: str, content: IO[bytes]) -> None:
        content.seek(0)
        if name != SUMS:
            self.sums.write(_sum_line(name, content))
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = content.seek(0, io.SEEK_END), 0o600, int(time.time())
        content.seek(0)
        self.tar.addfile(member, content)
        _forget_members(self.tar)


@contextmanager
def writing(out: IO[bytes], manifest: dict[str, object], scratch: Path) -> Iterator[Writer]:
    # Photos do not shrink. Gzip is here for its checksum, which covers tar's headers too.
    with (
        gzip.GzipFile("", "wb", compresslevel=0, fileobj=out) as stream,
        tarfile.open(fileobj=stream, mode="w") as tar,
        tempfile.TemporaryFile(dir=scratch) as sums,
    ):
        writer = Writer(tar, sums)
        writer.add(MANIFEST, io.BytesIO(json.dumps({"format": FORMAT} | manifest, indent=2).encode()))
        yield writer
        writer.add(SUMS, sums)


def members(file: IO[bytes]) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Give each member's name, size and content, which can be read until the next is asked for."""
    file.seek(0)
    with gzip.GzipFile(fileobj=file) as stream, tarfile.open(fileobj=stream, mode="r:") as tar:
        while member := tar.next():
            if content := tar.extractfile(member) if member.isfile() else None:
                yield member.name, member.size, content
            _forget_members(tar)
        while stream.read(CHUNK):  # The checksum is compared at the very end.
            pass


def verify(file: IO[bytes], rows: Path) -> dict[str, Any]:
    """Check every byte, copy the rows' database to `rows`, and return the manifest."""
    contents = members(file)
    try:
        name, _, content = next(contents)
        text = content.read(CHUNK) if name == MANIFEST else b""
        manifest: dict[str, Any] = json.loads(text)
        newer = manifest["format"] > FORMAT
    except (*_UNREADABLE, StopIteration, ValueError, LookupError, TypeError):
        raise InputError(f"{file.name} is not a backup of lesionweb, or its start is damaged.") from None
    if newer:
        raise InputError(f"{file.name} has format {manifest['format']}, from a newer lesionweb. Upgrade first.")
    # The list of hashes is rebuilt as a hash of its own, so it is never held.
    found, listed = hashlib.sha256(_sum_line(MANIFEST, io.BytesIO(text))), ""
    try:
        for name, _, content in contents:
            if name == SUMS:
                listed = sha256(content)
            elif name == ROWS:
                with rows.open("w+b") as copy:
                    while chunk := content.read(CHUNK):
                        copy.write(chunk)
                    copy.seek(0)
                    found.update(_sum_line(name, copy))
            else:
                found.update(_sum_line(name, content))
    except _UNREADABLE as error:
        raise InputError(f"{file.name} is damaged or cut short ({error}). Nothing was restored.") from None
    if listed != found.hexdigest() or not rows.exists():
        raise InputError(f"{file.name} is damaged: its contents do not match its hashes. Nothing was restored.")
    return manifest


_UNREADABLE = (EOFError, gzip.BadGzipFile, tarfile.TarError, zlib.error)


def _forget_members(tar: tarfile.TarFile) -> None:
    tar.members.clear()  # type: ignore[attr-defined]

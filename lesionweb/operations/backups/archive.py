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


def _sum_line(name: str, sha256: str) -> bytes:
    return f"{sha256}  {name}\n".encode()


class Writer:
    def __init__(self, tar: tarfile.TarFile, sums: IO[bytes]) -> None:
        self.tar, self.sums = tar, sums

    def add(self, name: str, content: bytes | IO[bytes]) -> None:
        file: Any = io.BytesIO(content) if isinstance(content, bytes) else content
        file.seek(0)
        if name != SUMS:
            self.sums.write(_sum_line(name, hashlib.file_digest(file, "sha256").hexdigest()))
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = file.seek(0, io.SEEK_END), 0o600, int(time.time())
        file.seek(0)
        self.tar.addfile(member, file)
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
        writer.add(MANIFEST, json.dumps({"format": FORMAT} | manifest, indent=2).encode())
        yield writer
        writer.add(SUMS, sums)


def verify(file: IO[bytes], rows: Path, index: Path) -> dict[str, Any]:
    """Check every byte, copy the rows' database to `rows`, list the files in `index`, and return the manifest."""
    contents = _members(file)
    try:
        member, pieces = next(contents)
        text = next(pieces) if member.name == MANIFEST else b""
        manifest: dict[str, Any] = json.loads(text)
        newer = manifest["format"] > FORMAT
    except (*_UNREADABLE, StopIteration, ValueError, LookupError, TypeError):
        raise InputError(f"{file.name} is not a backup of lesionweb, or its start is damaged.") from None
    if newer:
        raise InputError(f"{file.name} has format {manifest['format']}, from a newer lesionweb. Upgrade first.")
    # The list of hashes is rebuilt as a hash of its own, so it is never held.
    found, listed = hashlib.sha256(_sum_line(MANIFEST, hashlib.sha256(text).hexdigest())), ""
    try:
        with rows.open("wb") as copy, index.open("w", encoding="ascii") as places:
            for member, pieces in contents:
                digest = hashlib.sha256()
                for piece in pieces:
                    digest.update(piece)
                    if member.name == ROWS:
                        copy.write(piece)
                if member.name == SUMS:
                    listed = digest.hexdigest()
                else:
                    found.update(_sum_line(member.name, digest.hexdigest()))
                if member.name.startswith(FILES):
                    print(json.dumps([member.name.removeprefix(FILES), member.offset_data, member.size]), file=places)
    except (*_UNREADABLE, UnicodeError) as error:
        raise InputError(f"{file.name} is damaged or cut short ({error}). Nothing was restored.") from None
    if listed != found.hexdigest() or not rows.stat().st_size:
        raise InputError(f"{file.name} is damaged: its contents do not match its hashes. Nothing was restored.")
    return manifest


def files(file: IO[bytes], index: Path) -> Iterator[tuple[str, bytes]]:
    """Give each stored file's name and bytes. The index from `verify` saves parsing tar's headers a second time."""
    file.seek(0)
    with gzip.GzipFile(fileobj=file) as stream, index.open(encoding="ascii") as places:
        for name, offset, size in map(json.loads, places):
            stream.seek(offset)
            yield name, stream.read(size)


def _members(file: IO[bytes]) -> Iterator[tuple[tarfile.TarInfo, Iterator[bytes]]]:
    """Give each member with its content, which can be read until the next is asked for."""
    file.seek(0)
    with gzip.GzipFile(fileobj=file) as stream, tarfile.open(fileobj=stream, mode="r:") as tar:
        while member := tar.next():
            if member.isfile():
                yield member, _pieces(stream, member.size)
            _forget_members(tar)
        while stream.read(CHUNK):  # The checksum is compared at the very end.
            pass


def _pieces(stream: gzip.GzipFile, size: int) -> Iterator[bytes]:
    while size > 0 and (piece := stream.read(min(size, CHUNK))):
        size -= len(piece)
        yield piece


_UNREADABLE = (EOFError, gzip.BadGzipFile, tarfile.TarError, zlib.error)


def _forget_members(tar: tarfile.TarFile) -> None:
    tar.members.clear()  # type: ignore[attr-defined]

"""List and read the members of zip and tar archives, within the limits. Nothing is ever unpacked by its name."""

import os
import shutil
import stat
import struct
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, Self

from segmentation.errors import InputError
from segmentation.io.limits import GB, MB, Limits

type Chunks = Generator[bytes]

DEFLATE64 = 9
UTF8_FLAG = 1 << 11
ZIP64_RECORDS = 56 + 20
ZIP_TAIL = ZIP64_RECORDS + 22 + 0xFFFF
"""The most that the end records and a comment can take."""
LINK = "The entry is a link or a device, not a file, and is never followed."
_OTHER_ARCHIVES = {b"Rar!": "RAR", b"7z\xbc\xaf": "7z"}


@dataclass(frozen=True, slots=True)
class Member:
    """A file inside an archive. `problem` says why it cannot be read."""

    name: str
    size: int
    chunks: Callable[[], Chunks]
    problem: str = ""


def read_chunks(open_stream: Callable[[], IO[bytes]]) -> Chunks:
    with open_stream() as stream:
        yield stream.read(4096)  # Enough to tell what the file is, before paying for the rest.
        yield from iter(partial(stream.read, MB), b"")


def list_members(file: IO[bytes], name: str, stack: ExitStack) -> list[Member]:
    """List an archive's files, or refuse all of it. The members can be read until `stack` closes."""
    head = file.read(4)
    file.seek(0)
    if kind := _OTHER_ARCHIVES.get(head) or {"rar": "RAR", ".7z": "7z"}.get(name[-3:].lower()):
        raise InputError(f"{kind} archives cannot be opened here: unpack it first, then import the folder or a zip.")
    is_zip = head.startswith(b"PK") or name.lower().endswith(".zip")
    try:
        return _list_zip(file, stack) if is_zip else _Tar(file, stack).members()
    except InputError, MemoryError:
        raise
    except Exception as error:  # zipfile, tarfile and three decompressors each have their own types.
        raise InputError(
            f"The {'zip' if is_zip else 'tar'} archive is damaged or incomplete; download or pack it again."
        ) from error


def _list_zip(file: IO[bytes], stack: ExitStack) -> list[Member]:
    limits, size = Limits.current(), file.seek(0, os.SEEK_END)
    limits.check_archive(entries=_declared_entries(file, size))
    archive = stack.enter_context(zipfile.ZipFile(file))
    infos = [info for info in archive.infolist() if not info.filename.endswith(("/", "\\"))]
    limits.check_archive(entries=len(infos), unpacked=sum(info.file_size for info in infos))
    if sum(info.compress_size for info in infos) > size:
        raise InputError("The archive's entries overlap, as in a zip bomb, or it is one part of a split archive.")
    return [
        Member(_zip_name(info), info.file_size, partial(_zip_chunks, archive, file, info), _zip_problem(info))
        for info in infos
    ]


def _declared_entries(file: IO[bytes], size: int) -> int:
    """Read the count from a zip's last records, since opening it builds an object for every entry."""
    file.seek(max(0, size - ZIP_TAIL))
    tail = file.read()
    end = tail.rindex(b"PK\x05\x06")
    if (wide := tail.rfind(b"PK\x06\x06", max(0, end - ZIP64_RECORDS), end)) >= 0:
        count, directory_bytes = struct.unpack_from("<QQ", tail, wide + 32)
    else:
        count, directory_bytes = struct.unpack_from("<HI", tail, end + 10)
    return int(max(count, directory_bytes // 1024))  # The count may lie, and no entry's record is that long.


def _zip_name(info: zipfile.ZipInfo) -> str:
    """macOS and many libraries write UTF-8 without the flag that says so."""
    if not info.flag_bits & UTF8_FLAG:
        with suppress(UnicodeError):
            return info.filename.encode("cp437").decode()
    return info.filename


def _zip_problem(info: zipfile.ZipInfo) -> str:
    if info.flag_bits & 1:
        return "The entry is protected by a password: unpack the archive first."
    if stat.S_ISLNK(info.external_attr >> 16):
        return LINK
    if info.compress_type not in (
        zipfile.ZIP_STORED,
        zipfile.ZIP_DEFLATED,
        DEFLATE64,
        zipfile.ZIP_BZIP2,
        zipfile.ZIP_LZMA,
        zipfile.ZIP_ZSTANDARD,
    ):
        return f"The entry is compressed by an unusual method ({info.compress_type}): unpack the archive first."
    return ""


def _zip_chunks(archive: zipfile.ZipFile, file: IO[bytes], info: zipfile.ZipInfo) -> Chunks:
    if info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD):
        yield from read_chunks(partial(archive.open, info))
        return
    # zipfile lacks Deflate64, and inflates bzip2 without a bound.
    from stream_unzip import stream_unzip

    file.seek(info.header_offset)
    _, _, chunks = next(stream_unzip(iter(partial(file.read, 1 << 16), b"")))
    yield from chunks


class _SmallHeaders(tarfile.TarInfo):
    """tarfile reads a long name or an extended header into memory at whatever size it declares."""

    __slots__ = ()

    @classmethod
    def fromtarfile(cls, tarfile: Any) -> Self:
        stream = tarfile.fileobj
        tarfile.fileobj = _ShortReads(stream)
        try:
            return super().fromtarfile(tarfile)
        finally:
            tarfile.fileobj = stream


class _ShortReads:
    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.tell, self.seek, self.left = stream, stream.tell, stream.seek, MB

    def read(self, size: int) -> bytes:
        self.left -= size
        if self.left < 0:
            raise InputError("The tar archive has a header of absurd size, so it is damaged.")
        return self.stream.read(size)


class _Tar:
    def __init__(self, file: IO[bytes], stack: ExitStack) -> None:
        self.stack = stack
        self.archive = stack.enter_context(tarfile.open(fileobj=file, tarinfo=_SmallHeaders))  # noqa: SIM115
        self.compressed = self.archive.fileobj is not file
        self.position = 0

    def members(self) -> list[Member]:
        members = list(self._walk())
        stream: Any = self.archive.fileobj
        stream.seek(self.archive.offset)
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):  # tarfile takes a bad header for the end.
            raise tarfile.ReadError
        stream.read(MB)  # Reaching the end makes a decompressor check its checksum.
        return members

    def _walk(self) -> Iterator[Member]:
        limits, unpacked, skipped = Limits.current(), 0, 0
        for count, info in enumerate(self.archive, 1):
            unpacked += info.size
            limits.check_archive(entries=count, unpacked=unpacked)
            skipped += info.size if info.size > limits.max_file_mb * MB else 0
            if self.compressed and skipped > GB:  # Passing over an entry means decompressing it.
                limits.check_file(info.size)
            if not info.isdir():
                yield Member(info.name, info.size, partial(self._chunks, info), "" if info.isreg() else LINK)

    def _chunks(self, info: tarfile.TarInfo) -> Chunks:
        if self.compressed and info.offset < self.position:
            # Each step back would decompress from the start again, so do that once, into a file.
            plain = self.stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            stream: Any = self.archive.fileobj
            stream.seek(0)
            shutil.copyfileobj(stream, plain, MB)
            plain.seek(0)
            self.archive, self.compressed = self.stack.enter_context(tarfile.open(fileobj=plain)), False  # noqa: SIM115
        self.position = info.offset
        yield from read_chunks(partial(self.archive.extractfile, info))  # type: ignore[arg-type]

"""Receive uploaded files in parts, and read them back as whole files."""

import io
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import accumulate, groupby
from typing import IO, Any, NamedTuple

from django.core.files.storage import default_storage
from django.db import transaction

from lesionweb.datasets.models import Import, Part
from lesionweb.storage.files import store
from segmentation.errors import InputError
from segmentation.io.entries import LONGEST_PATH, Entry, expand_file, printable
from segmentation.io.limits import GB, MB, Limits
from segmentation.io.names import OPENED_ARCHIVE, is_archive

PART_BYTES = 8 * MB
MOST_PIECES = 500


class Piece(NamedTuple):
    """`length` bytes from `offset` of the file at `path`, which has `size` bytes in all."""

    path: str
    size: int
    offset: int
    length: int


def size_limits() -> dict[str, Any]:
    """Tell a browser which files not to send. It announces those with no bytes, and the report gives the reason."""
    limits = Limits.current()
    return {"archive": OPENED_ARCHIVE, "archiveBytes": limits.max_archive_gb * GB, "fileBytes": limits.max_file_mb * MB}


def add_parts(*, intake: Import, pieces: Sequence[Piece], data: bytes) -> None:
    """Store stretches of files, which lie end to end in `data`. Sending one again changes nothing."""
    if len(data) > PART_BYTES or len(pieces) > MOST_PIECES:
        raise InputError(f"A part holds up to {PART_BYTES // MB} MB, of up to {MOST_PIECES} files.")
    if sum(piece.length for piece in pieces) != len(data):
        raise InputError("The part is not as long as it says.")
    for piece in pieces:
        if not (piece.path and 0 <= piece.offset <= piece.offset + piece.length <= piece.size < 2**62):
            raise InputError(f"The part lies outside its file, {_stored_path(piece.path)!r}.")
        if piece.length and (refusal := _too_large(piece.path, piece.size)):
            raise InputError(f"{_stored_path(piece.path)}: {refusal}")
    name, starts = store(data, "parts", ""), accumulate((piece.length for piece in pieces), initial=0)
    with transaction.atomic():
        uploading = Import.objects.select_for_update().filter(pk=intake.pk, stage=Import.Stage.UPLOADING).exists()
        rows = (
            Part(intake=intake, file=name, start=start, **piece._replace(path=_stored_path(piece.path))._asdict())
            for piece, start in zip(pieces, starts, strict=False)
        )
        Part.objects.bulk_create(rows if uploading else [], ignore_conflicts=True)
    if not Part.objects.filter(
        intake=intake, path__in={_stored_path(each.path) for each in pieces}, file=name
    ).exists():
        default_storage.delete(name)
    if not uploading:
        raise InputError("This upload has ended, so nothing more can be added to it.")


def add_file(*, intake: Import, path: str, file: IO[bytes]) -> None:
    """Store a whole file. `path` may have folders, which count as they do on a disk."""
    if intake.parts.filter(path=_stored_path(path)).exists():
        raise InputError(f"Two files are called {_stored_path(path)!r}. Send them in a zip, with their folders.")
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    for offset in range(0, size or 1, PART_BYTES):
        data = file.read(PART_BYTES)
        add_parts(intake=intake, pieces=[Piece(path, size, offset, len(data))], data=data)


def check_complete(intake: Import) -> None:
    """Refuse an upload that has no file, too many, or one with a gap."""
    count = 0
    for path, parts in _files(intake):
        count += 1
        ends = [0, *(part.offset + part.length for part in parts)]
        if ends != [*(part.offset for part in parts), parts[0].size] and not _never_sent(path, parts):
            raise InputError(f"{path} has not arrived in full. Send the rest of it first.")
    if not count:
        raise InputError("No file has arrived.")
    Limits.current().check_archive(entries=count)


class UploadedFiles:
    """An upload's files. One stored file at a time is in memory."""

    def __init__(self, intake: Import) -> None:
        self.intake = intake
        self._failure: Exception | None = None
        self._name, self._data = "", b""

    def entries(self, stack: ExitStack) -> Iterator[Entry]:
        for path, parts in _files(self.intake):
            if refusal := _too_large(path, parts[0].size):
                yield Entry(path, parts[0].size, problem=refusal)
            else:
                yield from expand_file(path, parts[0].size, partial(self._open, parts), stack)

    def raise_failure(self) -> None:
        """Readers blame any error on the file at hand. Call this before believing them."""
        if self._failure:
            raise OSError(f"The upload cannot be read back: {self._failure}")

    def stored(self, name: str) -> bytes:
        if name != self._name:
            try:
                with default_storage.open(name) as file:
                    self._name, self._data = name, file.read()
            except Exception as error:
                self._failure = error
                raise
        return self._data

    def _open(self, parts: list[Any]) -> IO[bytes]:
        return io.BufferedReader(_Joined(parts, self))


class _Joined(io.RawIOBase):
    def __init__(self, parts: list[Any], files: UploadedFiles) -> None:
        self.parts, self.files, self.position = parts, files, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position: int = offset + (0, self.position, self.parts[0].size)[whence]
        if position < 0:
            raise OSError("The position lies before the start of the file.")
        self.position = position
        return position

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer)
        part = self.parts[bisect_right(self.parts, self.position, key=lambda part: part.offset) - 1]
        skip = self.position - part.offset
        count: int = max(0, min(len(target), part.length - skip))
        target[:count] = memoryview(self.files.stored(part.file))[part.start + skip :][:count]
        self.position += count
        return count


def _files(intake: Import) -> Iterator[tuple[str, list[Any]]]:
    # Sorted here, because databases order text in different ways.
    rows: list[Any] = sorted(intake.parts.values_list("path", "offset", "length", "size", "file", "start", named=True))
    return ((path, list(parts)) for path, parts in groupby(rows, key=lambda row: row.path))


def _stored_path(path: str) -> str:
    """Shorten a path past the limit, leaving it past the limit."""
    return printable(path)[-LONGEST_PATH - 50 :]


def _too_large(path: str, size: int) -> str:
    try:
        if is_archive(path):
            Limits.current().check_archive(unpacked=size)
        else:
            Limits.current().check_file(size)
    except InputError as error:
        return str(error)
    return ""


def _never_sent(path: str, parts: list[Any]) -> bool:
    unopened = path.lower().endswith((".rar", ".7z"))
    return len(parts) == 1 and not parts[0].length and (unopened or bool(_too_large(path, parts[0].size)))

"""What every writer is given, and what it gives back."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any

import msgspec

from segmentation.arrays import Mask, Shape

type Files = Iterator[tuple[str, bytes | Iterable[bytes]]]
"""Paths with their content, which must be used up before the next is asked for."""

CHUNK = 1 << 20


@dataclass(frozen=True)
class Sample:
    """One case, as another tool will see it."""

    id: int
    stem: str
    suffix: str
    shape: Shape
    photo: bytes | None
    mask: Mask | None
    """Upright, and of the photo's size."""
    split: str = ""
    """`train`, `validation`, `test` or nothing."""

    @property
    def file_name(self) -> str:
        return self.stem + self.suffix

    def photo_in(self, folder: str) -> Files:
        if self.photo is not None:
            yield f"{folder}/{self.file_name}", self.photo


@dataclass(frozen=True)
class About:
    title: str
    source: str = ""
    licence: str = ""
    method: str = ""
    """Whose results the masks are; nothing for references."""


class Spool(SpooledTemporaryFile[bytes]):
    """Text that grows with the dataset, and waits on disk until the photos have been written."""

    def __init__(self) -> None:
        super().__init__(CHUNK)

    def add_json(self, value: Any) -> None:
        """Add an item of a JSON list."""
        self.write((b",\n" if self.tell() else b"\n") + msgspec.json.encode(value))

    def between(self, head: bytes = b"", tail: bytes = b"") -> Iterator[bytes]:
        self.seek(0)
        yield head
        yield from iter(partial(self.read, CHUNK), b"")
        yield tail

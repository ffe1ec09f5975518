"""What every writer is given, and what it gives back."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any

import msgspec

from segmentation.arrays import Mask, Shape
from segmentation.spreadsheets import csv_stream

type Files = Iterator[tuple[str, bytes | Iterable[bytes]]]
"""Paths with their content, which must be used up before the next is asked for."""

CHUNK = 1 << 20
LEFT_OUT, LEFT_OUT_HEADER = "left_out.csv", ("case", "reason")


def safe_stem(name: str) -> str:
    """Return a case's name as a file name that every system can hold."""
    return re.sub(r"^\.|[^\w.()\- ]", "_", name).encode()[:180].decode(errors="ignore")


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

    @property
    def short_split(self) -> str:
        """The split as COCO's and YOLO's folders are called."""
        return "val" if self.split == "validation" else self.split or "default"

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


class Table(Spool):
    """A CSV whose first columns are fixed, and whose others are whichever attributes its rows turn out to have."""

    def __init__(self, *header: str) -> None:
        super().__init__()
        self.header, self.is_ascii = header, True
        self.attributes: set[str] = set()

    def add(self, cells: Sequence[object], attributes: Mapping[str, str] | None = None) -> None:
        line = json.dumps([cells, attributes or {}], ensure_ascii=False)
        self.attributes.update(attributes or ())
        self.is_ascii &= line.isascii()
        self.write(line.encode() + b"\n")

    def as_csv(self) -> Iterator[bytes]:
        self.seek(0)
        names = sorted(self.attributes)
        header = [*self.header, *(f"original_{name}" if name in self.header else name for name in names)]
        rows = ([*cells, *map(attributes.get, names)] for cells, attributes in map(json.loads, self))
        return csv_stream(header, rows, plain=self.is_ascii)

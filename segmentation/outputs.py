"""Write a command's files, replacing only what that command wrote before and nobody has changed since."""

import hashlib
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from segmentation.errors import InputError

RECORD = ".lesionweb-outputs"
"""Beside the files: a fingerprint of the command, name and content of each that was written."""


@dataclass
class Outputs:
    """The files of one `command`. With `overwrite`, it may replace any file."""

    command: str
    overwrite: bool = False
    _records: dict[Path, set[str]] = field(default_factory=dict, repr=False)

    def check(self, paths: Iterable[Path]) -> None:
        """Refuse, before any work is done, if writing `paths` would replace someone else's file."""
        foreign = []
        for path in paths:
            if path.is_dir():
                raise InputError(f"{path} is a folder, so no file can be written under that name.")
            if not self.overwrite and path.is_file() and self._fingerprint(path, path) not in self._record(path):
                foreign.append(path)
        if foreign:
            others = f", like {len(foreign) - 1:,} more" if len(foreign) > 1 else ""
            raise InputError(
                f"{foreign[0]} exists and is not as `{self.command}` wrote it{others}. "
                "Write somewhere else, or add --overwrite."
            )

    def write(self, path: Path, content: bytes | Iterable[bytes]) -> None:
        with self.open(path) as file:
            file.writelines([content] if isinstance(content, bytes) else content)

    @contextmanager
    def open(self, path: Path) -> Iterator[IO[bytes]]:
        """Give a file that takes the place of `path` once the block ends well, so that it is whole or absent."""
        self.check([path])
        if path.exists() and not path.is_file():  # A pipe or a terminal holds nothing that could be lost.
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            with draft.open("xb") as file:
                yield file
            if (fingerprint := self._fingerprint(target, draft)) not in self._record(target):
                with target.with_name(RECORD).open("a", encoding="ascii") as record:
                    record.write(f"{fingerprint}\n")
                self._record(target).add(fingerprint)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def _fingerprint(self, path: Path, content: Path) -> str:
        heading = f"{self.command}/{path.resolve().name}/".encode(errors="surrogateescape")
        with content.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.sha256(heading)).hexdigest()

    def _record(self, path: Path) -> set[str]:
        record = path.resolve().with_name(RECORD)
        if record not in self._records:
            self._records[record] = set(record.read_text("latin-1").split()) if record.exists() else set()
        return self._records[record]

"""One listing for files, folders and archives."""

import os
import re
import stat
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import IO, Literal, Self

from segmentation.errors import InputError
from segmentation.io.archives import Chunks, list_members, read_chunks
from segmentation.io.limits import Limits
from segmentation.io.names import is_archive, is_clutter, is_layout_folder

LONGEST_PATH = 500


@dataclass(frozen=True, slots=True)
class Declared:
    """What an annotation file says of an entry. It comes before anything that the entry's name suggests."""

    role: Literal["photo", "mask", "table", "passed"]
    photo: str = ""
    """The path of a mask's photo: exactly as listed, or else as near as the annotation file gives it."""
    name: str = ""
    """The name of a photo's case, where that is not the file's."""
    rater: str = ""
    """Who drew a mask, where the annotation file has several annotators."""
    split: str = ""
    labels: tuple[tuple[str, str], ...] = ()
    """A picture's grey levels or `#rrggbb` colours, each with the name of its class."""
    reason: str = ""
    """Why it is passed over."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A file that arrived. An archive is a folder in its members' paths: `masks.zip/val/1.png`."""

    path: str
    size: int = 0
    chunks: Callable[[], Chunks] | None = None
    problem: str = ""
    """Why it cannot be read, if that is known without trying."""
    declared: Declared | None = None

    @classmethod
    def of(
        cls, path: str, content: bytes | Callable[[], bytes], declared: Declared | None, size: int | None = None
    ) -> Self:
        """Make an entry for part of another file. Content that is made on demand needs an upper bound as `size`."""

        def chunks() -> Chunks:
            yield content if isinstance(content, bytes) else content()

        size = len(content) if isinstance(content, bytes) else size or 0
        return cls(printable(path), size, chunks, declared=declared)

    def read(self, check_start: Callable[[bytes], object] | None = None) -> bytes:
        """Return the bytes. `check_start` sees the first few and may refuse the rest by raising."""
        if self.problem or self.chunks is None:
            raise InputError(self.problem)
        Limits.current().check_file(self.size)
        content = BytesIO()  # It gives up its bytes without a copy, which joining a list would make.
        left = self.size
        try:
            with closing(self.chunks()) as chunks:
                for chunk in chunks:
                    if check_start and not content.tell():
                        check_start(chunk)
                    content.write(chunk)
                    if (left := left - len(chunk)) < 0:
                        raise InputError("The entry holds more than it declares, so it is damaged.")
        except InputError, MemoryError:
            raise
        except Exception as error:  # Each decompressor has its own types.
            cause = getattr(error, "strerror", None) or "it is damaged inside its archive"
            raise InputError(f"The file cannot be read: {cause}.") from error
        return content.getvalue()


@contextmanager
def open_entries(paths: Iterable[str | PathLike[str]]) -> Iterator[Iterator[Entry]]:
    """List files, folders and archives, in a fixed order. Entries can be read, in any order, within the block."""
    roots = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (a link keeps the name that it was given)
    check_paths(roots)
    with ExitStack() as stack:
        yield (entry for root, label in _labels(roots).items() for entry in _walk(str(root), label, stack, frozenset()))


def check_paths(paths: Iterable[Path]) -> None:
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file or folder {printable(str(path))}.")


def expand_file(path: str, size: int, open_file: Callable[[], IO[bytes]], stack: ExitStack) -> Iterator[Entry]:
    """List one file: itself, or its members if it is an archive."""
    if not is_archive(path) or is_clutter(path):
        yield _checked("", path, size, partial(read_chunks, open_file))
        return
    path = printable(path)
    try:
        members = list_members(stack.enter_context(open_file()), path, stack)
    except (InputError, OSError) as error:
        yield Entry(path, size, problem=str(error))
        return
    if not members:
        yield Entry(path, size, problem="The archive is empty.")
    for member in members:
        nested = is_archive(member.name) and not is_clutter(member.name)
        problem = "An archive inside an archive is not opened: unpack the outer one first." if nested else ""
        yield _checked(path, member.name, member.size, member.chunks, member.problem or problem)


def printable(text: str) -> str:
    """Compose accents as most systems do, and replace what no terminal or database should be given."""
    if text.isascii() and text.isprintable():
        return text
    return unicodedata.normalize("NFC", re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text))


def _checked(folder: str, name: str, size: int, chunks: Callable[[], Chunks], problem: str = "") -> Entry:
    name = printable(name).replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if ".." in parts or re.match(r"/|[A-Za-z]:/", name) or not parts:
        problem = "The name points outside its archive or folder, which is unsafe."
    else:
        name = "/".join(parts)
    path = f"{folder}/{name}" if folder else name
    if len(path) > LONGEST_PATH:
        path, problem = f"{path[:200]}…{path[-200:]}", f"The path is longer than {LONGEST_PATH} characters."
    return Entry(path, size, chunks, problem)


def _labels(roots: list[Path]) -> dict[Path, str]:
    """Name each root with as many folders above it as carry meaning (`test/masks`) or tell it from another root."""
    depths = {}
    for root in roots:
        depth = 1
        while depth < min(3, len(root.parts) - 1) and is_layout_folder(root.parts[-depth - 1]):
            depth += 1
        depths[root] = depth
    while True:
        groups: dict[str, list[Path]] = {}
        for root, depth in depths.items():
            groups.setdefault("/".join(root.parts[1:][-depth:]), []).append(root)
        clashing = [root for group in groups.values() if len(group) > 1 for root in group]
        if not any(depths[root] < len(root.parts) for root in clashing):
            return {root: label for label, group in groups.items() for root in group}
        for root in clashing:
            depths[root] += 1


@dataclass(frozen=True, slots=True)
class _OnDisk:
    """A tenth the size of a closure over a `Path`, which counts when there is one for every file."""

    path: str

    def open(self) -> IO[bytes]:
        return Path(self.path).open("rb")

    def __call__(self) -> Chunks:
        return read_chunks(self.open)


def _walk(path: str, label: str, stack: ExitStack, above: frozenset[tuple[int, int]]) -> Iterator[Entry]:
    """Paths are strings here, which is several times as fast."""
    try:
        status = os.stat(path)  # noqa: PTH116
        children = sorted(os.listdir(path)) if stat.S_ISDIR(status.st_mode) else None  # noqa: PTH208
    except OSError as error:
        yield Entry(printable(label), problem=f"The file cannot be read: {error.strerror}.")
        return
    if children is None and not stat.S_ISREG(status.st_mode):
        yield Entry(printable(label), problem="This is not a regular file.")
    elif children is None and is_archive(label):
        yield from expand_file(label, status.st_size, _OnDisk(path).open, stack)
    elif children is None:
        yield _checked("", label, status.st_size, _OnDisk(path))
    elif (folder := (status.st_dev, status.st_ino)) not in above:  # A link back to a parent folder would never end.
        inside = above | {folder}
        for child in children:
            yield from _walk(f"{path}/{child}", f"{label}/{child}".lstrip("/"), stack, inside)

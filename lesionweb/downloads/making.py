"""Run a download's maker: a function `(tally, **args)` that only reads, and gives the file's bytes in pieces."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import IO, Any

from django.conf import settings
from tqdm import tqdm

from lesionweb.storage.local import require_room

type Maker = Callable[..., Iterable[bytes]]

CHECKED_BYTES = 2**20


@dataclass
class Tally:
    """How far a maker is, and what it had to leave out."""

    count: int = 0
    watch: Callable[[Tally], object] = lambda tally: None
    """Called after each item and each piece. It stops the maker by raising."""
    done: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)

    def each[T](self, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            yield item
            self.done += 1
            self.watch(self)

    def skip(self, name: str, reason: object) -> None:
        self.skipped.append((name, str(reason)))


def make(maker: Maker, args: Mapping[str, Any], tally: Tally) -> IO[bytes]:
    """Return the whole file, to be closed. It has no name, so a process that is killed leaves nothing of it."""
    with ExitStack() as stack:
        file, unchecked = stack.enter_context(tempfile.TemporaryFile(dir=settings.DATA)), 0
        for piece in maker(tally, **args):
            if (unchecked := unchecked + len(piece)) > CHECKED_BYTES:
                require_room(settings.DATA, unchecked)
                unchecked = 0
            file.write(piece)
            tally.watch(tally)
        file.seek(0)
        stack.pop_all()
    return file


def write_download(maker: Maker, args: Mapping[str, Any], file: IO[bytes], *, count: int) -> Tally:
    """Make a download in a command, with the terminal's progress bar."""
    with tqdm(total=count, unit="case", disable=None, leave=False) as bar:
        tally = Tally(count, lambda tally: bar.update(tally.done - bar.n))
        file.writelines(maker(tally, **args))
    return tally

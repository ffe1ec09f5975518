"""Files in the making. They hold patients' data, so a command that is killed must not leave them for good."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from django.core.files import locks

PREFIX = "lesionweb-unfinished-"
LEFTOVERS = (f"{PREFIX}????????", ".unfinished-backup-????????")
"""Ours, and those of version 0.1."""


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Give a private folder for the length of the block, and remove any that a killed command left in `parent`."""
    for left in (path for pattern in LEFTOVERS for path in parent.glob(pattern)):
        with suppress(OSError), (left / "lock").open("a") as lock:
            if locks.lock(lock, locks.LOCK_EX | locks.LOCK_NB):
                shutil.rmtree(left)
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # SIGTERM then unwinds, as Ctrl-C does.
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=PREFIX, dir=parent)))
        locks.lock(stack.enter_context((folder / "lock").open("a")), locks.LOCK_EX)
        yield folder


@contextmanager
def draft(path: Path) -> Iterator[IO[bytes]]:
    """Give a private file that is at `path` once the block ends well. On Linux it has no name before that."""
    try:
        descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o600)
    except AttributeError, OSError:
        path.touch(mode=0o600)
        descriptor = None
    with open(descriptor or path, "wb") as file:  # noqa: PTH123
        yield file
        file.flush()
        os.fsync(file.fileno())
        if descriptor:
            os.link(f"/proc/self/fd/{descriptor}", path, follow_symlinks=True)

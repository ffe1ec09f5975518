"""Keep child processes running. The parent does nothing else, so it can always fork a clean replacement."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

import django
from django.db import connections
from django.utils.module_loading import import_string

type Target = tuple[str, tuple[object, ...]]
"""A function's dotted path, and its arguments. Without fork, a child must set Django up before it imports that."""

RESTART_SECONDS = 0.5
PROCESS = multiprocessing.get_context("fork").Process if hasattr(os, "fork") else multiprocessing.Process

logger = logging.getLogger(__name__)


class Pool:
    def __init__(self, targets: Sequence[Target]) -> None:
        self.targets = targets
        self.processes = [_start(target) for target in targets]

    def supervise(self, seconds: float | None = None) -> None:
        """Replace the processes that have ended, and wait until another ends or the time is up."""
        for place, process in enumerate(self.processes):
            if not process.is_alive():
                logger.warning("Process %s ended with status %s; starting another.", process.pid, process.exitcode)
                time.sleep(RESTART_SECONDS)
                self.processes[place] = _start(self.targets[place])
        wait([process.sentinel for process in self.processes], seconds)


@contextmanager
def running(targets: Sequence[Target]) -> Iterator[Pool]:
    """Give each target a process. Inside, SIGTERM is a KeyboardInterrupt."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    pool = Pool(targets)
    try:
        yield pool
    finally:
        signal.signal(signal.SIGTERM, before)
        for process in pool.processes:
            process.kill()  # Work survives this at any moment, so there is nothing to wait for.
        for process in pool.processes:
            process.join()


def _start(target: Target) -> BaseProcess:
    connections.close_all()  # A connection must not cross a fork.
    process = PROCESS(target=_do, args=target)
    process.start()
    return process


def _do(function: str, args: tuple[object, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if not hasattr(os, "fork"):
        django.setup()
    import_string(function)(*args)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

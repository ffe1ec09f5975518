"""The pool of worker processes behind `serve` and `worker`."""

import multiprocessing
import os
import threading
import time
from contextlib import ExitStack, suppress

from django.db import connections
from huey.consumer import ConsumerStopped

from lesionweb.jobs.claims import heartbeat
from lesionweb.jobs.queue import queue, wake_workers

SWEEP_SECONDS = 3


def default_workers() -> int:
    return min(os.cpu_count() or 1, 8)


def end_with_parent() -> None:
    """End this process if the one that started it is killed."""
    parent = multiprocessing.parent_process()

    def watch() -> None:
        while parent and os.getppid() == parent.pid:
            time.sleep(0.5)
        os._exit(1)

    if parent:
        threading.Thread(target=watch, daemon=True).start()


def run_workers(count: int) -> None:
    """Run `count` workers until interrupted, replacing any that die."""
    end_with_parent()
    forks = hasattr(os, "fork")
    if forks:
        os.nice(5)  # Pages come first.
    huey, lifetime = queue(), ExitStack()

    def start() -> None:
        end_with_parent()
        lifetime.enter_context(heartbeat())
        threading.Thread(target=_sweep, daemon=True).start()

    huey.on_startup()(start)
    huey.on_shutdown()(lifetime.close)
    consumer = huey.create_consumer(
        workers=count if forks else 1,
        worker_type="process" if forks else "thread",
        periodic=False,
        initial_delay=0.02,
        max_delay=0.25,
        health_check_interval=1,
        shutdown_timeout=3,
    )
    connections.close_all()  # A connection must not cross a fork.
    consumer.start()
    checked = time.monotonic()
    with suppress(ConsumerStopped):
        while True:
            checked = consumer.loop(checked)


def _sweep() -> None:
    """Look for work that no message announced: a dead worker's, or what was waiting before a restart."""
    while True:
        wake_workers()
        time.sleep(SWEEP_SECONDS)

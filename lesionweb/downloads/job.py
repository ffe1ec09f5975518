"""The job that makes a large download, and the chore that removes old ones."""

import errno
import time
from concurrent.futures import ThreadPoolExecutor
from io import SEEK_END

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from lesionweb.downloads.making import Tally, make
from lesionweb.downloads.models import KEPT, Download
from lesionweb.jobs.models import Job
from lesionweb.jobs.turns import Turn, step
from lesionweb.storage.files import store
from lesionweb.storage.orphans import delete_with_files
from segmentation.errors import InputError

REPORT_SECONDS = 1.0
MOST_LISTED = 100


@step("Making the file", unit="case")
def make_download(turn: Turn) -> None:
    """One long turn: a file cannot be carried on by another worker, so after a kill it is begun again."""
    if not (download := Download.objects.filter(job=turn.job, file="").first()):
        return
    reported_at = time.monotonic()

    def report(tally: Tally) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at > REPORT_SECONDS:
            _report_apart(turn, done=min(tally.done, tally.count), total=tally.count if tally.done else 0, problem="")
            reported_at = time.monotonic()

    turn.report(done=0, step_began_at=timezone.now(), waiting_for="")
    tally = Tally(download.count, report)
    try:
        with make(import_string(download.maker), download.args, tally) as file:
            name, size = store(file, "downloads", ""), file.seek(0, SEEK_END)
    except OSError as error:
        if error.errno == errno.ENOSPC:  # Trying again and again would keep the disk full for everyone else.
            raise InputError("The server's disk has no room for this file.") from error
        raise
    with turn.saving():
        Download.objects.filter(pk=download.pk).update(
            file=name, size=size, skipped=tally.skipped[:MOST_LISTED], skipped_count=len(tally.skipped)
        )


def _report_apart(turn: Turn, **changes: object) -> None:
    """SQLite refuses a write on a connection that is still reading, as a maker's is. Another thread has its own."""

    def report() -> None:
        try:
            turn.report(**changes)
        finally:
            connection.close()

    if connection.in_atomic_block:  # No other connection would see the job.
        turn.report(**changes)
    else:
        with ThreadPoolExecutor(1) as thread:
            thread.submit(report).result()


def discard(downloads: QuerySet[Download]) -> None:
    """Delete downloads with their files. A worker that is making one stops."""
    delete_with_files(Job.objects.filter(pk__in=downloads.values("job")))


@step("Removing old downloads")
def remove_expired(turn: Turn) -> None:
    discard(Download.objects.filter(job__ended_at__lt=timezone.now() - KEPT))

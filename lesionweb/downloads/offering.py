"""Answer a request for a download: at once if it is small, and otherwise through a job."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import Q
from django.http import HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from lesionweb.accounts.models import User, UserRequest
from lesionweb.datasets.access import role_in
from lesionweb.datasets.models import Dataset, Role
from lesionweb.downloads.job import discard, make_download
from lesionweb.downloads.making import Maker, Tally, make
from lesionweb.downloads.models import Download
from lesionweb.jobs.control import start_job
from lesionweb.jobs.models import Job
from lesionweb.storage.files import Damaged, open_stored
from lesionweb.web.responses import download as attachment
from lesionweb.web.server import spare_thread
from segmentation.errors import InputError

SMALL_COUNT = 1000
"""A download of more items than this goes to a job without being tried in the request."""
TRIAL_SECONDS, SMALL_SECONDS = 2.0, 5.0
"""After the first, a request can tell whether it will need more than the second, and should leave it to a job."""

STILL_FRESH = timedelta(minutes=10)
POLL_SECONDS = 0.5

_MAKERS = threading.BoundedSemaphore(2)
"""Requests that make a file at once. More would only slow the pages, which share their core."""


class _TooSlow(BaseException):
    """No maker should catch this."""


def offer_download(
    request: UserRequest,
    maker: Maker,
    args: Mapping[str, Any],
    *,
    dataset: Dataset,
    count: int,
    filename: str,
    content_type: str,
    role: Role = Role.VIEWER,
) -> HttpResponseBase:
    """`count` is how many items the maker goes through, and `role` what the user must still be to fetch the file."""
    asked = {"maker": f"{maker.__module__}.{maker.__qualname__}", "args": dict(args), "filename": filename}
    download = _under_way(request.user, dataset, asked)
    if not download and count <= SMALL_COUNT:
        with suppress(_TooSlow), spare_thread(), _MAKERS:
            tally = _hurried(count)
            return _noting(attachment(make(maker, args, tally), filename, content_type), len(tally.skipped))
    if not download:
        with transaction.atomic():
            User.objects.select_for_update(no_key=True).get(pk=request.user.pk)  # A double click makes one job.
            if not (download := _under_way(request.user, dataset, asked)):
                discard(request.user.downloads.filter(dataset=dataset, **asked).exclude(job__state=Job.State.RUNNING))
                download = request.user.downloads.create(
                    dataset=dataset,
                    # An editor's file may hold what a viewer's would not.
                    role=max(role, min(role_in(request.user, dataset) or role, Role.EDITOR)),
                    job=start_job(make_download, dataset=dataset, lock=f"downloads of user {request.user.pk}"),
                    count=count,
                    content_type=content_type,
                    **asked,
                )
    return _when_ready(download) if request.path.startswith("/api/") else redirect(download)


def send(download: Download) -> HttpResponseBase:
    """The server hands a file to a slow reader without holding a thread. Only fetching it from a bucket takes one."""
    try:
        with spare_thread():
            file = open_stored(download.file)
        if file.size != download.size:
            file.close()
            raise Damaged(str(download.file), "damaged")
    except Damaged as error:
        discard(Download.objects.filter(pk=download.pk))
        raise InputError(f"{error} Ask for the download again.") from error
    Download.objects.filter(pk=download.pk).update(fetched=True)
    return _noting(attachment(file, download.filename, download.content_type), download.skipped_count)


def _noting(response: HttpResponseBase, skipped_count: int) -> HttpResponseBase:
    response["Left-Out"] = skipped_count
    return response


def _hurried(count: int) -> Tally:
    first_at = None

    def watch(tally: Tally) -> None:
        nonlocal first_at
        if tally.done:  # Not from the start: the first item also pays for imports.
            first_at = first_at or time.monotonic()
            taken = time.monotonic() - first_at
            if taken > TRIAL_SECONDS and tally.done < count and taken * count / tally.done > SMALL_SECONDS:
                raise _TooSlow

    return Tally(count, watch)


def _under_way(user: User, dataset: Dataset, asked: dict[str, Any]) -> Download | None:
    """Find the same download, still being made or just made and not fetched, if the dataset has not changed since."""
    just_made = Q(job__state=Job.State.FINISHED, job__ended_at__gt=timezone.now() - STILL_FRESH, fetched=False)
    same = user.downloads.filter(Q(job__state=Job.State.RUNNING) | just_made, dataset=dataset, **asked)
    if not (download := same.order_by("created_at").last()):
        return None
    changes = dataset.activity.exclude(action="exported").filter(at__gt=download.created_at)
    return None if changes.exists() else download


def _when_ready(download: Download) -> HttpResponseBase:
    """A script gets the file as the answer to its call, however long that takes."""
    with spare_thread():
        while True:
            download = get_object_or_404(Download.objects.select_related("job"), pk=download.pk)
            if not download.job.running or download.job.hold_up:
                break
            if not connection.in_atomic_block:
                connection.close()  # PostgreSQL allows fewer connections than there may be callers.
            time.sleep(POLL_SECONDS)
    if download.file:
        return send(download)
    if download.job.running:
        detail = f"Held up: {download.job.hold_up}. Ask again once that is mended."
        return JsonResponse({"detail": detail}, status=503, headers={"Retry-After": "30"})
    raise InputError(download.job.problem or "The download was cancelled.")

"""Say plainly when a request failed for want of disk space."""

import errno
import logging
import shutil
import sqlite3

from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

FULL_DISK = "The server's disk is full, so this was not saved. Nothing else is lost. Try again once there is room."
INSUFFICIENT_STORAGE = 507

logger = logging.getLogger(__name__)


def is_full_disk(error: Exception) -> bool:
    if isinstance(error, OperationalError | sqlite3.OperationalError):
        if "disk I/O error" in str(error):  # All that SQLite says when it has no room for its index of the log.
            return shutil.disk_usage(settings.DATA).free < 2**20
        return "disk is full" in str(error) or "No space left" in str(error)  # SQLite's words, and PostgreSQL's.
    return isinstance(error, OSError) and error.errno in {errno.ENOSPC, errno.EDQUOT}


class ExplainFullDisk(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not is_full_disk(exception):
            return None
        logger.error("The disk is full: %s", exception)
        if request.headers.get("Sec-Fetch-Dest") == "empty":
            return HttpResponse(FULL_DISK, content_type="text/plain", status=INSUFFICIENT_STORAGE)
        return render(request, "400.html", {"cause": FULL_DISK}, status=INSUFFICIENT_STORAGE)

"""Send stored and generated files."""

import re
from collections.abc import Iterable

from django.db.models.fields.files import FieldFile
from django.http import FileResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.cache import patch_cache_control
from django.utils.http import content_disposition_header


def cached_privately(response: HttpResponseBase) -> HttpResponseBase:
    """Let the user's own browser, and no proxy, keep something that never changes."""
    patch_cache_control(response, private=True, max_age=24 * 3600)
    return response


def stored_file(file: FieldFile, content_type: str) -> HttpResponseBase:
    return cached_privately(FileResponse(file.storage.open(file.name), content_type=content_type))


def download(content: bytes | Iterable[bytes], filename: str, content_type: str) -> HttpResponseBase:
    """Send bytes, or a stream of them, to be saved under a name that may hold a user's text."""
    filename = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", filename)
    return StreamingHttpResponse(
        [content] if isinstance(content, bytes) else content,
        content_type=content_type,
        headers={"Content-Disposition": content_disposition_header(True, filename)},
    )

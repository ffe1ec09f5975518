"""Send stored and generated files."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator

from django.db.models.fields.files import FieldFile
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.cache import patch_cache_control
from django.utils.http import content_disposition_header

from lesionweb.datasets.files import read_stored


def cached_privately(response: HttpResponseBase) -> HttpResponseBase:
    """Let the user's own browser, and no proxy, keep something that never changes."""
    patch_cache_control(response, private=True, max_age=24 * 3600)
    return response


def stored_file(file: FieldFile, content_type: str) -> HttpResponseBase:
    return cached_privately(HttpResponse(read_stored(file), content_type=content_type))


def download(content: bytes | Iterable[bytes], filename: str, content_type: str) -> HttpResponseBase:
    """Send bytes, or a stream of them, to be saved under a name that may hold a user's text."""
    return StreamingHttpResponse(
        [content] if isinstance(content, bytes) else content,
        content_type=content_type,
        headers={"Content-Disposition": content_disposition_header(True, _safe_name(filename))},
    )


def zip_stream(files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    """Pack files into a zip as they come, holding one at a time. Their paths may hold a user's text."""
    pipe = _Pipe()
    # Pictures do not shrink, but a streamed entry must be deflated for other streams to find its end.
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        for path, content in files:
            archive.writestr("/".join(map(_safe_name, path.split("/"))), content)
            yield pipe.drain()
    yield pipe.drain()


def _safe_name(name: str) -> str:
    return re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]|^\.*$', "_", name)


class _Pipe(io.BytesIO):
    """A buffer that zipfile takes for a stream, and so never goes back in."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def drain(self) -> bytes:
        content = self.getvalue()
        self.seek(0)
        self.truncate()
        return content

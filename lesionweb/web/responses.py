"""Send stored and generated files."""

import io
import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO

from django.conf import settings
from django.core.files import File
from django.db.models.fields.files import FieldFile
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.utils.cache import patch_cache_control

from lesionweb.storage.files import read_stored


def cached_privately(response: HttpResponseBase) -> HttpResponseBase:
    """Let the user's own browser, and no proxy, keep something that never changes."""
    patch_cache_control(response, private=True, max_age=24 * 3600)
    return response


def stored_file(file: FieldFile, content_type: str) -> HttpResponseBase:
    return cached_privately(HttpResponse(read_stored(file), content_type=content_type))


def download(content: bytes | IO[bytes] | Iterable[bytes], filename: str, content_type: str) -> HttpResponseBase:
    """Send a file, to be saved under a name that may hold a user's text.

    It is whole before its first byte is sent, and comes with its length, so that no fault can pass for its end.
    """
    if isinstance(content, bytes):
        content = io.BytesIO(content)
    elif not isinstance(content, io.IOBase | File):
        pieces, content = content, tempfile.TemporaryFile(dir=settings.DATA)  # noqa: SIM115  The response closes it.
        content.writelines(pieces)
        content.seek(0)
    return FileResponse(content, as_attachment=True, filename=_safe_name(filename), content_type=content_type)


def zip_stream(files: Iterable[tuple[str, bytes | Iterable[bytes]]]) -> Iterator[bytes]:
    """Pack files into a zip as they come, holding one at a time. Their paths may hold a user's text.

    A file that comes whole is taken for a picture, which does not shrink. One that comes in pieces is compressed.
    """
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files:
            name = "/".join(map(_safe_name, path.split("/")))
            if isinstance(content, bytes):  # Deflated all the same, or a reader of streams could not find its end.
                archive.writestr(name, content, compresslevel=0)
            else:
                with archive.open(name, "w", force_zip64=True) as entry:
                    for piece in content:
                        entry.write(piece)
                        yield pipe.drain()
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

"""Stored files. Each is written under a new name before any row refers to it, and its name holds its hash."""

import hashlib
import re
import uuid
from io import BytesIO
from typing import IO

from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage
from django.db.models.fields.files import FieldFile

from lesionweb.storage import orphans
from segmentation.errors import InputError

HASH_DIGITS = 16
"""Of the SHA-256. It is there to notice accidents."""

STORED_NAME = re.compile(rf"(?P<folder>[^/]+)/../[0-9a-f]{{32}}(-(?P<hash>[0-9a-f]{{{HASH_DIGITS}}}))?(\..*)?")


class Damaged(InputError):
    """A stored file is missing, or is not what was stored. The message names no case, for blind raters may see it."""

    def __init__(self, name: str, fault: str) -> None:
        self.name, self.fault = name, fault
        what = {"photos": "photo", "masks": "mask", "thumbnails": "thumbnail"}.get(name.partition("/")[0], "file")
        super().__init__(f"The stored {what} is {fault}.")


def store(content: bytes | IO[bytes], folder: str, suffix: str) -> str:
    """Write a file and return the name to put in a file field. Call it outside transactions."""
    file = ContentFile(content) if isinstance(content, bytes) else File(content)
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    unique = uuid.uuid4().hex
    name = default_storage.save(f"{folder}/{unique[:2]}/{unique}-{digest.hexdigest()[:HASH_DIGITS]}{suffix}", file)
    if (written := orphans.written.get()) is not None:
        written.append(name)
    return name


def open_stored(file: FieldFile | str) -> File[bytes]:
    """Open a stored file without checking it."""
    try:
        return default_storage.open(str(file))
    except FileNotFoundError:
        raise Damaged(str(file), "missing") from None


def read_stored(file: FieldFile | str, sha256: str = "") -> bytes:
    """Return a stored file's bytes, or raise Damaged. `sha256` is its row's hash, for a name that holds none."""
    with open_stored(file) as opened:
        content: bytes = opened.read()
    if not is_sound(str(file), content, sha256):
        raise Damaged(str(file), "damaged")
    return content


def is_sound(name: str, content: bytes, sha256: str = "") -> bool:
    """Whether `content` is what was stored under `name`."""
    parts = STORED_NAME.fullmatch(name)
    if expected := (parts and parts["hash"]) or sha256:
        return hashlib.sha256(content).hexdigest().startswith(expected)
    if name.startswith("masks/"):  # Version 0.1 put no hash in names, but a PNG has checksums of its own.
        from PIL import Image

        try:
            Image.open(BytesIO(content), formats=["PNG"]).verify()
        except Exception:  # Pillow has many ways to refuse.
            return False
    return True


def mend(file: FieldFile | str, content: bytes) -> None:
    """Put the right bytes back under the name of a missing or damaged file."""
    default_storage.delete(str(file))
    if (saved := default_storage.save(str(file), ContentFile(content))) != str(file):  # Another worker was quicker.
        default_storage.delete(saved)

"""Stored files. Each is written under a new name before any row refers to it, and is never rewritten."""

import uuid
from typing import IO

from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage


def store(content: bytes | IO[bytes], folder: str, suffix: str) -> str:
    """Write a file and return the name to put in a file field. Call it outside transactions."""
    name = uuid.uuid4().hex
    file = ContentFile(content) if isinstance(content, bytes) else File(content)
    return default_storage.save(f"{folder}/{name[:2]}/{name}{suffix}", file)

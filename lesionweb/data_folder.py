"""The folder that holds all state, and the secret key that is kept in it."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs


def open_data_folder() -> Path:
    folder = Path(os.environ.get("LESIONWEB_DATA") or platformdirs.user_data_dir("lesionweb")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(PermissionError):  # A mounted volume may belong to someone else.
        folder.chmod(0o700)
    return folder


def kept_secret_key(folder: Path) -> str:
    path = folder / "secret_key"
    if not path.exists():
        # Linking a finished file means that a crash or a second process never leaves half a key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text()

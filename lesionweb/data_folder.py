"""The folder that holds all state, and the secret key that is kept in it."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from segmentation.errors import InputError

DATABASE_FILE = "db.sqlite3"


def data_folder() -> Path:
    return Path(os.environ.get("LESIONWEB_DATA") or platformdirs.user_data_dir("lesionweb")).expanduser().resolve()


def open_data_folder() -> Path:
    folder = data_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(OSError):  # A mounted volume may be read-only, or belong to someone else.
        folder.chmod(folder.stat().st_mode & 0o700)
    return folder


def require_data() -> None:
    """Refuse a mistyped data folder, before the settings make an empty installation of it."""
    if not (os.environ.get("DATABASE_URL") or (data_folder() / DATABASE_FILE).is_file()):
        raise InputError(
            f"There is no lesionweb data in {data_folder()}. Set LESIONWEB_DATA to the site's data folder."
        )


def kept_secret_key(folder: Path) -> str:
    path = folder / "secret_key"
    if not path.exists():
        # Linking a finished file means that a crash or a second process never leaves half a key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text()

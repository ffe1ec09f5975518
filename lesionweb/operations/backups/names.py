"""A set of file names that is kept on disk, because a large site has millions."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path


class Names:
    def __init__(self, path: Path) -> None:
        self.db = sqlite3.connect(path)
        self.db.executescript("PRAGMA journal_mode=OFF; CREATE TABLE names (name TEXT PRIMARY KEY) WITHOUT ROWID")

    def __contains__(self, name: str) -> bool:
        return self.db.execute("SELECT 1 FROM names WHERE name = ?", [name]).fetchone() is not None

    def update(self, names: Iterable[str]) -> None:
        self.db.executemany("INSERT OR IGNORE INTO names VALUES (?)", ([name] for name in names))

    def close(self) -> None:
        self.db.close()

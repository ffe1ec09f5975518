"""A set of file names that is kept on disk, because a large site has millions."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path


class Names:
    def __init__(self, path: Path) -> None:
        self.db = sqlite3.connect(path)
        self.db.executescript("PRAGMA journal_mode=OFF; CREATE TABLE names (name TEXT PRIMARY KEY) WITHOUT ROWID")

    def __contains__(self, name: str) -> bool:
        return self.db.execute("SELECT 1 FROM names WHERE name = ?", [name]).fetchone() is not None

    def __iter__(self) -> Iterator[str]:
        return (name for (name,) in self.db.execute("SELECT name FROM names"))

    def pop(self, name: str) -> bool:
        """Take a name out, and say whether it was in."""
        return self.db.execute("DELETE FROM names WHERE name = ?", [name]).rowcount > 0

    def update(self, names: Iterable[str]) -> None:
        self.db.executemany("INSERT OR IGNORE INTO names VALUES (?)", ([name] for name in names))

    def close(self) -> None:
        self.db.close()

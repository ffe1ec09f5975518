"""Make a large dataset from a small one in seconds, by repeating its rows. The copies' files are links."""

import sqlite3
from contextlib import closing
from pathlib import Path

_CASES = "SELECT id FROM datasets_case WHERE dataset_id = :dataset"
_ROWS = {
    "datasets_reference": f"case_id IN ({_CASES})",
    "datasets_importitem": f"case_id IN ({_CASES})",
    "evaluation_prediction": f"case_id IN ({_CASES})",
    "evaluation_score": f"reference_id IN (SELECT id FROM datasets_reference WHERE case_id IN ({_CASES}))",
    "evaluation_runcase": f"case_id IN ({_CASES})",
    "evaluation_result": "run_id IN (SELECT id FROM evaluation_run WHERE dataset_id = :dataset)",
    "datasets_case": "dataset_id = :dataset",
}
_UNIQUE = {"name": "name || '_' || copy", "path": "copy || '/' || path", "blind_id": "lower(hex(randomblob(16)))"}
_UNIQUE |= {name: f"linked({name}, copy)" for name in ("photo", "thumbnail", "mask")}
_COPIES = "WITH RECURSIVE copies(copy) AS (SELECT 1 UNION ALL SELECT copy + 1 FROM copies WHERE copy < :times - 1)"


def multiply(data: Path, dataset: int, times: int) -> None:
    """Repeat each case of a dataset, with its masks and results, in the SQLite database of a data folder."""

    def linked(name: str, copy: int) -> str:
        if not name:
            return name
        folder, _, last = name.rpartition("/")
        (data / "files" / (new := f"{folder}/{last[:2]}{copy:06x}{last[8:]}")).hardlink_to(data / "files" / name)
        return new

    with closing(sqlite3.connect(data / "db.sqlite3")) as database, database:
        database.create_function("linked", 2, linked)
        sizes = {table: database.execute(f"SELECT max(id) FROM {table}").fetchone()[0] for table in _ROWS}
        given = {"dataset": dataset, "times": times}
        for table, chosen in _ROWS.items():
            targets = {row[3]: row[2] for row in database.execute(f"PRAGMA foreign_key_list({table})")} | {"id": table}
            names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            shifted = {name: f"{name} + copy * {sizes[target]}" for name, target in targets.items() if target in sizes}
            values = ", ".join((_UNIQUE | shifted).get(name, f'"{name}"') for name in names)
            rows = f"SELECT {values} FROM copies, {table} WHERE {chosen} ORDER BY copy, id"
            database.execute(f"{_COPIES} INSERT INTO {table} {rows}", given)
        counts = "case_count = case_count * :times, done_count = done_count * :times"
        database.execute(f"UPDATE evaluation_run SET {counts} WHERE dataset_id = :dataset", given)

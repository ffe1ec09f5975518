"""Read a table of attributes: find its header, the column of names and the diagnosis."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from segmentation.errors import InputError
from segmentation.io.cells import Row, read_sheets
from segmentation.io.diagnoses import BENIGN, MALIGNANT, PH2_CODES, class_folder, describe, diagnosis_named
from segmentation.io.names import Name, parse_name, split_named, strip_extension

# Best first: HAM10000 has both `lesion_id` and `image_id`.
_NAME_HEADERS = [
    r"(image|img|photo|picture|isic|file|case)_?(id|name|file|filename|path)?|images|photos",
    r"name|id|path",
    r"(.+_)?(image|img|photo|picture|file|filename)(_(id|name|no|number|ref|file|path))?",
]
_DIAGNOSIS_HEADERS = ("diagnosis", "dx", "clinical_diagnosis", "diagnosis_3")
_CLASS_HEADERS = ("class", "benign_malignant", "diagnosis_1")
_EMPTY = ("", "nan", "n/a", "#n/a", "null")
_MARKS = {"x": True, "true": True, "yes": True, "": False, "false": False, "no": False}


class NotATable(InputError):
    """The file was read, and holds no table of cases."""


@dataclass(frozen=True, slots=True)
class Record:
    """One row: its line in the file, the case that it names, and its cells that are not empty."""

    line: int
    case: str
    attributes: dict[str, str]

    def name(self, table: Name) -> Name:
        """Return the name to look the case up by. The row says where it lies, or else the table's own folder does."""
        own = parse_name(f"{strip_extension(self.case.replace(chr(92), '/'))}.png")
        split = split_named(self.attributes.get("split", "")) or own.split or table.split
        return replace(own, folders=own.folders or table.folders, split=split)


def read_table(data: bytes) -> list[Record]:
    """Read every sheet that has a column of case names. Values stay text, so leading zeros survive."""
    sheets = read_sheets(data)
    headed = [(rows, found) for rows in sheets if (found := _named_header(rows))]
    headed = headed or [(rows, found) for rows in sheets if (found := _unnamed_header(rows))][:1]
    if not headed:
        raise NotATable("No header row was found. A table needs a column such as `image_id`, and one more.")
    return [record for rows, (header, column) in headed for record in _records(rows, header, column)]


def _key(heading: str) -> str:
    """Turn `Asymmetry (0/1/2)` into `asymmetry`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"\([^()]*/[^()]*\)", "", heading)).strip("_").lower()[:60]


def _named_header(rows: list[Row]) -> tuple[int, int] | None:
    """Return the header's index and its column of names. Of several candidates, a title is the narrower."""
    found = []
    for index, (_, cells) in enumerate(rows[:50]):
        keys = [_key(cell) for cell in cells]
        columns = (at for pattern in _NAME_HEADERS for at, key in enumerate(keys) if re.fullmatch(pattern, key))
        if (width := sum(map(bool, keys))) > 1 and (column := next(columns, None)) is not None:
            found.append((width, -index, column))
    return (-max(found)[1], max(found)[2]) if found else None


def _unnamed_header(rows: list[Row]) -> tuple[int, int] | None:
    """Take the first full row as the header and its first column as the names, unless it looks like data."""
    widths = [sum(map(bool, cells)) for _, cells in rows[:50]]
    if len(widths) < 2 or max(widths) < 2:
        return None
    index = widths.index(max(widths))
    column, heading = next((at, cell) for at, cell in enumerate(rows[index][1]) if cell)
    return None if re.search(r"\d", heading) or len(heading) > 30 else (index, column)


def _records(rows: list[Row], header: int, column: int) -> list[Record]:
    headings = rows[header][1]
    keys = [_key(heading) for heading in headings]
    if twice := [key for key, count in Counter(keys).items() if key and count > 1]:
        raise InputError(f"Line {rows[header][0]} has two columns called {twice[0]!r}: rename one.")
    records = []
    for line, cells in rows[header + 1 :]:
        if cells == headings or len(cells) <= column or not cells[column]:
            continue
        if any(cells[len(keys) :]):
            raise InputError(f"Line {line} has more cells than the header: put quotes around a value with a separator.")
        values = {
            key: _value(cell) for key, cell in zip(keys, cells, strict=False) if key and cell.lower() not in _EMPTY
        }
        values.pop(keys[column], None)
        if values:  # Otherwise it is a footnote or a legend.
            records.append(Record(line, cells[column], values))
    _fold_marked_columns(records, [key for key in keys if diagnosis_named(key) or key == "unk"], keys)
    for record in records:
        _standardise(record)
    return records


def _value(cell: str) -> str:
    """Drop the `.0` that data frames add, and the apostrophe that keeps a spreadsheet from running a cell."""
    return re.sub(r"^(-?\d+)\.0+$|^'(?=[=+\-@])", r"\1", cell)


def _mark(cell: str) -> bool | None:
    try:
        return {1.0: True, 0.0: False}.get(float(cell))
    except ValueError:
        return _MARKS.get(cell.lower())


def _fold_marked_columns(records: list[Record], columns: list[str], keys: list[str]) -> None:
    """Turn a column per diagnosis, marked with 1 or X, into one `diagnosis`."""
    marks = [(record, column, _mark(record.attributes.get(column, ""))) for record in records for column in columns]
    odd = [(record, column) for record, column, mark in marks if mark is None]
    if len(columns) < 2 or "diagnosis" in keys or len(odd) * 4 > len(marks):  # Many are probabilities, not marks.
        return
    if odd:
        record, column = odd[0]
        raise InputError(f"Line {record.line} has {record.attributes[column]!r} under {column!r}: put 1, 0 or X there.")
    # ISIC 2017 has three diagnoses and a column for two of them.
    unmarked = (
        "nevus" if {diagnosis_named(column) for column in columns} == {"melanoma", "seborrheic keratosis"} else ""
    )
    for record in records:
        cells = {column: record.attributes.pop(column, "").lower() for column in columns}
        marked = [diagnosis_named(column) or "unknown" for column, cell in cells.items() if _mark(cell)]
        if diagnosis := " and ".join(marked) or (unmarked if all(cells.values()) else ""):
            record.attributes["diagnosis"] = diagnosis


def _standardise(record: Record) -> None:
    values = record.attributes
    if values.get("clinical_diagnosis") in PH2_CODES and re.match(r"IMD\d", record.case, re.IGNORECASE):
        values["clinical_diagnosis"] = PH2_CODES[values["clinical_diagnosis"]]
    source = next((key for key in _DIAGNOSIS_HEADERS if key in values), None)
    source = source or next((key for key in ("label", "class", "category") if class_folder(values.get(key, ""))), None)
    if source:
        given = values.pop(source)
        if source == "diagnosis" and not diagnosis_named(given):
            values["diagnosis"] = given
        for key, value in describe(given).items():
            values.setdefault(key, value)
    for key in _CLASS_HEADERS:
        if values.get(key, "").lower() in (BENIGN, MALIGNANT):
            values["class"] = values.pop(key).lower()
    if split := split_named(values.get("split", "")):
        values["split"] = split

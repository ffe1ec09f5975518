"""Read a table of attributes: find its header, the column of names and the diagnosis."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from segmentation.errors import InputError
from segmentation.io.cells import Row, read_sheets
from segmentation.io.diagnoses import BENIGN, MALIGNANT, PH2_CODES, class_folder, describe, diagnosis_named, is_finer
from segmentation.io.names import Name, parse_name, split_named, strip_extension
from segmentation.io.pairing import CaseIndex, Match

HEADER_WITHIN = 50
MARKS_WITHIN = 1000
"""The header is sought in so many rows, and columns of marks are recognised from so many."""
LONGEST_HEADING = 30
"""A longer first cell is a sentence, such as a title."""

# Best first: HAM10000 has both `lesion_id` and `image_id`.
_NAME_HEADERS = [
    r"(image|img|photo|picture|isic|file|case)_?(id|name|file|filename|path)?|images|photos",
    r"name|id|path",
    r"(.+_)?(image|img|photo|picture|file|filename)(_(id|name|no|number|ref|file|path))?",
]
_DIAGNOSIS_HEADERS = ("diagnosis", "dx", "clinical_diagnosis", "diagnosis_3")
_CLASS_HEADERS = ("class", "benign_malignant", "diagnosis_1")
_FOLDER_HEADER = re.compile(r"^(patient|subject|folder|dir|directory)(_(id|no|number|name))?$")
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

    def name(self, table: Name, folder: str = "") -> Name:
        """Return the name to look the case up by. The row says where it lies, or else the table's own folder does."""
        own = parse_name(f"{strip_extension(self.case.replace('\\', '/'))}.png")
        split = split_named(self.attributes.get("split", "")) or own.place.split or table.place.split
        place = own.place if own.place.folders else replace(table.place, category="")
        folders = (*place.folders, folder) if folder else place.folders
        root = "" if own.place.folders else place.root
        return replace(own, extension="", place=replace(place, folders=folders, root=root, split=split))


def read_table(data: bytes, encoding: str = "") -> Iterator[Record]:
    """Read every sheet that has a column of case names. Values stay text, so leading zeros survive."""
    fallback, found = None, False
    for rows in read_sheets(data, encoding):
        top = list(islice(rows, HEADER_WITHIN))
        if header := _named_header(top):
            found = True
            yield from _records(top[header[0]], chain(top[header[0] + 1 :], rows), header[1])
        elif not fallback and (header := _unnamed_header(top)):
            fallback = _records(top[header[0]], chain(top[header[0] + 1 :], rows), header[1])
    if not (found or fallback):
        raise NotATable("No header row was found. A table needs a column such as `image_id`, and one more.")
    if fallback and not found:
        yield from fallback


def match_rows[T](
    records: Sequence[Record], table: Name, index: CaseIndex[T], peers: Sequence[Name] = ()
) -> list[Match[T] | None]:
    """Find each row's case. Between namesakes, a column such as `patient` says which folder a row is of."""
    repeats = Counter(record.case for record in records)
    names = [record.name(table) for record in records]
    unsure = [at for at, name in enumerate(names) if name.recurs or repeats[records[at].case] > 1]
    columns = Counter(
        key
        for at in unsure
        for key, value in records[at].attributes.items()
        if key not in ("split", "diagnosis", "class", "fold")
        for _ in range(bool(_FOLDER_HEADER.search(key)) + 2 * (index.has_folder(value) and not value.isdigit()))
    )
    for column, _ in columns.most_common(1):
        for at in unsure:
            names[at] = records[at].name(table, records[at].attributes.get(column, ""))
    return index.match(names, "row", peers=peers)


def _key(heading: str) -> str:
    """Turn `Asymmetry (0/1/2)` into `asymmetry`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"\([^()]*/[^()]*\)", "", heading)).strip("_").lower()[:60]


def _named_header(rows: list[Row]) -> tuple[int, int] | None:
    """Return the header's index and its column of names. Of several candidates, a title is the narrower."""
    found = []
    for index, (_, cells) in enumerate(rows):
        keys = [_key(cell) for cell in cells]
        columns = (at for pattern in _NAME_HEADERS for at, key in enumerate(keys) if re.fullmatch(pattern, key))
        if (width := sum(map(bool, keys))) > 1 and (column := next(columns, None)) is not None:
            found.append((width, -index, column))
    return (-max(found)[1], max(found)[2]) if found else None


def _unnamed_header(rows: list[Row]) -> tuple[int, int] | None:
    """Take the first full row as the header and its first column as the names, unless it looks like data."""
    widths = [sum(map(bool, cells)) for _, cells in rows]
    if len(widths) < 2 or max(widths) < 2:
        return None
    index = widths.index(max(widths))
    column, heading = next((at, cell) for at, cell in enumerate(rows[index][1]) if cell)
    return None if re.search(r"\d", heading) or len(heading) > LONGEST_HEADING else (index, column)


def _records(header: Row, rows: Iterator[Row], column: int) -> Iterator[Record]:
    keys = [_key(heading) for heading in header[1]]
    if twice := [key for key, count in Counter(keys).items() if key and count > 1]:
        raise InputError(f"Line {header[0]} has two columns called {twice[0]!r}: rename one.")
    records = _plain_records(header[1], keys, rows, column)
    first = list(islice(records, MARKS_WITHIN))
    marked = _marked_columns(first, keys)
    for record in chain(first, records):
        if marked:
            _fold_marks(record, marked)
        _standardise(record)
        yield record


def _plain_records(headings: list[str], keys: list[str], rows: Iterator[Row], column: int) -> Iterator[Record]:
    for line, cells in rows:
        if cells == headings or len(cells) <= column or not cells[column]:
            continue
        if any(cells[len(keys) :]):
            raise InputError(f"Line {line} has more cells than the header: put quotes around a value with a separator.")
        values = {
            key: _value(cell) for key, cell in zip(keys, cells, strict=False) if key and cell.lower() not in _EMPTY
        }
        values.pop(keys[column], None)
        if values:  # Otherwise it is a footnote or a legend.
            yield Record(line, cells[column], values)


def _value(cell: str) -> str:
    """Drop the `.0` that data frames add, and the apostrophe that keeps a spreadsheet from running a cell."""
    return re.sub(r"^(-?\d+)\.0+$|^'(?=[=+\-@])", r"\1", cell)


def _mark(cell: str) -> bool | None:
    try:
        return {1.0: True, 0.0: False}.get(float(cell))
    except ValueError:
        return _MARKS.get(cell.lower())


def _marked_columns(records: list[Record], keys: list[str]) -> list[str]:
    """Return the columns, one for each diagnosis, that are marked with 1 or X."""
    columns = [key for key in keys if diagnosis_named(key) or key == "unk"]
    marks = [_mark(record.attributes.get(column, "")) for record in records for column in columns]
    probabilities = marks.count(None) * 4 > len(marks)
    return [] if len(columns) < 2 or "diagnosis" in keys or probabilities else columns


def _fold_marks(record: Record, columns: list[str]) -> None:
    cells = {column: record.attributes.pop(column, "") for column in columns}
    for column, cell in cells.items():
        if _mark(cell) is None:
            raise InputError(f"Line {record.line} has {cell!r} under {column!r}: put 1, 0 or X there.")
    marked = dict.fromkeys(diagnosis_named(column) or "unknown" for column, cell in cells.items() if _mark(cell))
    if marked:
        record.attributes["diagnosis"] = " and ".join(marked)
    elif all(cells.values()) and set(map(diagnosis_named, columns)) == {"melanoma", "seborrheic keratosis"}:
        record.attributes["diagnosis"] = "nevus"  # ISIC 2017 has three diagnoses and a column for two of them.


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
        elif is_finer(given):
            values[source if source == "diagnosis_3" else "diagnosis_detail"] = given
        for key, value in describe(given).items():
            values.setdefault(key, value)
    for key in _CLASS_HEADERS:
        if values.get(key, "").lower() in (BENIGN, MALIGNANT):
            values["class"] = values.pop(key).lower()
    if split := split_named(values.get("split", "")):
        values["split"] = split

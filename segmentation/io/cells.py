"""Read a CSV, TSV, text or XLSX file as rows of text."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections import Counter
from itertools import islice
from typing import Any

from segmentation.errors import InputError
from segmentation.io.limits import Limits

type Row = tuple[int, list[str]]
"""A row's number in the file, and its cells."""

WIDEST = 500


def read_sheets(data: bytes) -> list[list[Row]]:
    """Return each sheet's rows, without the empty ones. A text file has one sheet."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old or password-protected Excel file: save it as .xlsx or .csv.")
    sheets = _workbook(data) if data.startswith(b"PK\x03\x04") else [_delimited(data)]
    return [[(number, cells) for number, cells in rows if any(cells)] for rows in sheets]


def _clean(cell: str) -> str:
    return " ".join(cell.replace("\0", "").split())


def _delimited(data: bytes) -> list[Row]:
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    decoded = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError("The file is not text, so it is not a table. Save it as CSV in UTF-8.")
    if text.lstrip().startswith("||"):  # PH2's text table doubles some of its bars.
        text = text.replace("||", "|")
    try:
        separator = max("\t;,|", key=lambda each: _evenness(text, each))
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        rows, wrapped = [], False
        for cells in reader:
            wrapped = wrapped or any("\n" in cell for cell in cells)
            if separator != ",":  # Where the comma is no separator it is the decimal mark, unless it groups thousands.
                cells = [re.sub(r"^(-?\d+),(\d{1,2}|\d{4,})$", r"\1.\2", cell) for cell in cells]
            rows.append((reader.line_num, [_clean(cell) for cell in cells]))
    except csv.Error as error:
        raise InputError(f"The table is malformed: {error}.") from error
    if wrapped:
        _check_quotes(text, separator)
    return rows


def _check_quotes(text: str, separator: str) -> None:
    """Tell a cell of several lines from a stray quotation mark that swallows the rows after it."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    line = 0
    try:
        for _ in reader:
            line = reader.line_num
    except csv.Error:
        raise InputError(f"A quotation mark on line {line + 1} is not closed.") from None


def _evenness(text: str, separator: str) -> tuple[int, int]:
    """Score a separator by how many of the first lines it cuts into the same number of cells."""
    rows = islice(csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=separator), 100)
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _workbook(data: bytes) -> list[list[Row]]:
    from openpyxl import load_workbook

    limits = Limits.current()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_file(sum(info.file_size for info in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which do not matter here.
            sheets = []
            for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Some programs declare a wrong size.
                rows = islice(sheet.iter_rows(), 1 << 20)
                sheets.append(
                    [(at, [_cell_text(cell) for cell in row[:WIDEST]]) for at, row in enumerate(rows, 1) if row]
                )
            return sheets
    except InputError, MemoryError:
        raise
    except Exception as error:  # A zip reader, an XML parser and openpyxl each have their own types.
        raise InputError("The workbook is damaged or is not XLSX: save it as .xlsx or .csv.") from error


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if type(value) in (int, float) and value % 1 == 0:
        zeros = cell.number_format if re.fullmatch("0+", cell.number_format or "") else ""  # 7 shown as 007.
        return str(int(value)).zfill(len(zeros))
    return _clean(str(value))

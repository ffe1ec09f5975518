"""Read a CSV, TSV, text or XLSX file as rows of text."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from segmentation.errors import InputError
from segmentation.io.limits import MB, Limits
from segmentation.io.questions import Question

type Row = tuple[int, list[str]]
"""A row's number in the file, and its cells."""

WIDEST = 500
MOST_SHEET_ROWS = 1 << 20
ENCODINGS = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1256", "cp932", "gbk", "cp950", "cp949", "mac_roman")
"""What Excel saves plain CSV in, around the world."""

_COMMA_NUMBER = re.compile(r"(-?\d+),(\d+)")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell [^>]*?ref="([A-Z]+\d+:[A-Z]+\d+)"')


def read_sheets(data: bytes, encoding: str = "") -> Iterator[Iterator[Row]]:
    """Yield each sheet's rows, without the empty ones. A text file has one sheet, in `encoding` unless in Unicode."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old or password-protected Excel file: save it as .xlsx or .csv.")
    for rows in _workbook(data) if data.startswith(b"PK\x03\x04") else [_delimited(data, encoding)]:
        yield ((number, cells) for number, cells in rows if any(cells))


def sample_texts(data: bytes) -> dict[str, str]:
    """Show how a file's first words outside ASCII read in each encoding that can decode it."""
    words = dict.fromkeys(
        match[0]
        for match in islice(
            re.finditer(rb"(?<![^,;\t\r\n])[^,;\t\r\n\x80-\xff]{0,30}[\x80-\xff][^,;\t\r\n]*", data), 200
        )
    )
    samples = {}
    for encoding in ENCODINGS:
        with suppress(UnicodeError):
            text = [word.decode(encoding) for word in words]
            samples[encoding] = "".join(filter(str.isprintable, ", ".join(text[:3])[:60]))
    return samples


def _clean(cell: str) -> str:
    return " ".join(cell.replace("\0", "").split())


def _decoded(data: bytes, encoding: str) -> str:
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=["utf_8", "utf_16", "utf_32"], threshold=1, preemptive_behaviour=False)
    if unicode := min(readings, key=lambda reading: reading.encoding != "utf_8", default=None):
        return str(unicode)
    if b"\0" in data and not encoding:
        return "\0"
    with suppress(UnicodeError):
        if encoding:
            return data.decode(encoding)
    samples = sample_texts(data)
    shown = "; ".join(f"{name}: {text}" for name, text in samples.items())
    raise Question(
        "encoding",
        f"The table is not in {encoding or 'Unicode'}. Which reads right? {shown}.",
        tuple(samples) or ENCODINGS,
    )


def _delimited(data: bytes, encoding: str) -> Iterator[Row]:
    if "\0" in (text := _decoded(data, encoding)):
        raise InputError("The file is not text, so it is not a table. Save it as CSV in UTF-8.")
    if text[:1000].lstrip().startswith("||"):  # PH2's text table doubles some of its bars.
        text = text.replace("||", "|")
    try:
        separator = max("\t;,|", key=lambda each: _evenness(text, each))
        decimals = _decimal_columns(text, separator) if separator != "," and re.search(r"\d,\d", text) else ()
        reader, wrapped = _reader(text, separator), False
        for cells in reader:
            wrapped = wrapped or any("\n" in cell for cell in cells)
            cells = [_clean(cell) for cell in cells]
            for at in decimals:
                if at < len(cells) and _COMMA_NUMBER.fullmatch(cells[at]):
                    cells[at] = cells[at].replace(",", ".")
            yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"The table is malformed: {error}.") from error
    if wrapped:
        _check_quotes(text, separator)


def _reader(text: str, separator: str, *, strict: bool = False) -> Any:
    def lines() -> Iterator[str]:
        for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text):
            if line.end() - line.start() > MB:
                raise InputError("A line is over a million characters long, so this is not a table of cases.")
            yield line[0]

    return csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=strict)


def _decimal_columns(text: str, separator: str) -> set[int]:
    """Find the columns whose commas are decimal marks. `1,250` may group thousands, but `1,25` beside it cannot."""
    cells = ((at, cell.strip()) for row in _reader(text, separator) for at, cell in enumerate(row) if "," in cell)
    return {at for at, cell in cells if _COMMA_NUMBER.fullmatch(cell) and not _THOUSANDS.fullmatch(cell)}


def _check_quotes(text: str, separator: str) -> None:
    """Tell a cell of several lines from a stray quotation mark that swallows the rows after it."""
    reader, line = _reader(text, separator, strict=True), 0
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


@contextmanager
def _blaming_the_workbook() -> Iterator[None]:
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:  # A zip reader, an XML parser and openpyxl each have their own types.
        raise InputError("The workbook is damaged or is not XLSX: save it as .xlsx or .csv.") from error


def _workbook(data: bytes) -> list[Iterator[Row]]:
    """Hidden sheets are left out: they hold drafts and look-up lists."""
    from openpyxl import load_workbook
    from openpyxl.reader.workbook import WorkbookParser

    limits = Limits.current()
    # The warnings are about styles and extensions, which do not matter here.
    with (
        _blaming_the_workbook(),
        warnings.catch_warnings(action="ignore"),
        zipfile.ZipFile(io.BytesIO(data)) as archive,
    ):
        limits.check_file(sum(info.file_size for info in archive.infolist()))
        # Only sheets are read a row at a time.
        limits.check_table(
            sum(
                info.file_size
                for info in archive.infolist()
                if info.filename.endswith(".xml") and "/worksheets/" not in info.filename
            )
        )
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        parser = WorkbookParser(archive, next(name for name in archive.namelist() if name.endswith("workbook.xml")))
        parser.parse()
        parts = {sheet.name: relation.target for sheet, relation in parser.find_sheets()}
        visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        return [_sheet_rows(sheet, _merged_down(archive, parts[sheet.title])) for sheet in visible]


def _merged_down(archive: zipfile.ZipFile, part: str) -> dict[int, list[tuple[int, int]]]:
    """Return, by their first row, the column and last row of cells that are merged over several rows."""
    from openpyxl.utils import range_boundaries

    merged, tail = defaultdict(list), b""
    with archive.open(part) as sheet:
        while chunk := sheet.read(MB):
            for reference in _MERGED.findall(tail + chunk):
                column, first, _, last = range_boundaries(reference.decode())
                merged[first].append((column - 1, last))
            tail = chunk[-100:]
    return merged


def _sheet_rows(sheet: Any, merged: dict[int, list[tuple[int, int]]]) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs declare a wrong size.
    carried: dict[int, tuple[str, int]] = {}
    with _blaming_the_workbook():
        for number, row in enumerate(islice(sheet.iter_rows(), MOST_SHEET_ROWS), 1):
            cells = [_cell_text(cell) for cell in row[:WIDEST]]
            for column, (text, last) in carried.items():
                if number <= last and any(cells):
                    cells += [""] * (column + 1 - len(cells))
                    cells[column] = cells[column] or text
            carried |= {column: (cells[column], last) for column, last in merged.get(number, ()) if column < len(cells)}
            yield number, cells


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

"""Write CSV that a spreadsheet opens safely. Every CSV of the product comes from here."""

import csv
import io
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import chain

_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_stream(header: Iterable[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    """Yield a table as CSV, a row at a time. Pass numbers as numbers; None and NaN leave the cell empty."""
    yield BOM_UTF8  # Without it, Excel garbles "Müller".
    line = io.StringIO()
    writer = csv.writer(line)
    for row in chain([header], rows):
        writer.writerow(map(_cell, row))
        yield line.getvalue().encode()
        line.seek(0)
        line.truncate()


def csv_bytes(header: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Return a whole table as CSV. Plain ASCII goes without the byte-order mark, which trips simple scripts."""
    mark, *lines = csv_stream(header, rows)
    content = b"".join(lines)
    return content if content.isascii() else mark + content


def _cell(value: object) -> object:
    if isinstance(value, str):
        # An apostrophe stops a spreadsheet from running a user's text as a formula.
        return f"'{value}" if value.lstrip().startswith(_FORMULA_STARTS) else value
    return None if value != value else value

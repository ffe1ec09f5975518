"""Write CSV that a spreadsheet opens safely. Every CSV of the product comes from here."""

import csv
import io
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import chain

_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_stream(header: Iterable[str], rows: Iterable[Iterable[object]], *, plain: bool = False) -> Iterator[bytes]:
    """Yield a table as CSV, a row at a time. Pass numbers as numbers; None and NaN leave the cell empty.

    Without a byte-order mark, Excel garbles "Müller". It trips simple scripts, so `plain` ASCII goes without.
    """
    if not plain:
        yield BOM_UTF8
    line = io.StringIO()
    writer = csv.writer(line)
    for row in chain([header], rows):
        writer.writerow(map(_cell, row))
        yield line.getvalue().encode()
        line.seek(0)
        line.truncate()


def csv_bytes(header: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Return a whole table as CSV, with a byte-order mark only if it needs one."""
    content = b"".join(csv_stream(header, rows, plain=True))
    return content if content.isascii() else BOM_UTF8 + content


def _cell(value: object) -> object:
    if isinstance(value, str):
        # An apostrophe stops a spreadsheet from running a user's text as a formula.
        return f"'{value}" if value.lstrip().startswith(_FORMULA_STARTS) else value
    return None if value != value else value

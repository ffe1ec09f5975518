"""Write CSV that a spreadsheet opens safely. Every CSV of the product comes from here."""

import csv
import io
from collections.abc import Iterable
from itertools import chain

_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_bytes(header: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Return a table as CSV. Pass numbers as numbers; None and NaN leave the cell empty."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in chain([header], rows))
    content = text.getvalue()
    # Excel needs the byte-order mark to read "Müller", but it trips simple scripts, so ASCII goes without.
    return content.encode("ascii" if content.isascii() else "utf-8-sig")


def _cell(value: object) -> object:
    if isinstance(value, str):
        # An apostrophe stops a spreadsheet from running a user's text as a formula.
        return f"'{value}" if value.lstrip().startswith(_FORMULA_STARTS) else value
    return None if value != value else value

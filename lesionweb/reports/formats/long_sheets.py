"""Add many rows to a workbook's sheets. XlsxWriter takes several times as long, as it handles each cell apart."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import batched
from tempfile import TemporaryFile
from xml.sax.saxutils import escape

from segmentation.reports.cells import Value

type Rows = Iterable[Sequence[Value]]

_LONGEST_TEXT = 32_767
_UNWRITABLE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)|[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_ROWS_AT_ONCE = 1000
_CHUNK = 1 << 20


def with_rows(workbook: bytes, additions: Mapping[int, tuple[str, Rows]]) -> Iterator[bytes]:
    """Yield the workbook with rows below the header of some sheets, given by index with their whole range (A1:C9)."""
    parts = {f"xl/worksheets/sheet{index + 1}.xml": addition for index, addition in additions.items()}
    with TemporaryFile() as file:
        with (
            zipfile.ZipFile(io.BytesIO(workbook)) as source,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
        ):
            for name in source.namelist():
                if name not in parts:
                    target.writestr(name, source.read(name))
                    continue
                (extent, rows), (head, end, tail) = parts[name], source.read(name).decode().partition("</sheetData>")
                with target.open(name, "w") as sheet:
                    sheet.write(re.sub(r'<dimension ref="[^"]*"', f'<dimension ref="{extent}"', head).encode())
                    for batch in batched(enumerate(rows, 2), _ROWS_AT_ONCE):
                        sheet.write("".join([_row(*each) for each in batch]).encode())
                    sheet.write(f"{end}{tail}".encode())
        file.seek(0)
        while chunk := file.read(_CHUNK):
            yield chunk


def _row(number: int, values: Sequence[Value]) -> str:
    cells = ["<c/>" if v is None else _text(v) if isinstance(v, str) else f"<c><v>{v!r}</v></c>" for v in values]
    return f'<row r="{number}">{"".join(cells)}</row>'


@lru_cache(maxsize=256)
def _text(text: str) -> str:
    """An inline string is never taken for a formula or a link."""
    safe = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text[:_LONGEST_TEXT]))
    return f'<c t="inlineStr"><is><t xml:space="preserve">{safe}</t></is></c>'

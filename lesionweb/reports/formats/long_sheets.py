"""Add many rows to a workbook's sheets. XlsxWriter takes several times as long, as it handles each cell apart."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import batched, count
from tempfile import TemporaryFile
from xml.sax.saxutils import escape

from pydantic_core import to_json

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
                    numbers = count(2)
                    for batch in batched(rows, _ROWS_AT_ONCE):
                        cells = zip(*map(_cells, zip(*batch, strict=True)), strict=True)
                        sheet.write(
                            "".join([f'<row r="{next(numbers)}">{"".join(row)}</row>' for row in cells]).encode()
                        )
                    sheet.write(f"{end}{tail}".encode())
        file.seek(0)
        while chunk := file.read(_CHUNK):
            yield chunk


def _cells(column: Sequence[Value]) -> list[str]:
    # JSON's writer turns numbers into text several times as fast as `repr`.
    if str not in set(map(type, column)):
        joined = to_json(column, inf_nan_mode="null")[1:-1].decode().replace(",", "</v></c>,<c><v>")
        return f"<c><v>{joined}</v></c>".replace("<c><v>null</v></c>", "<c/>").split(",")
    return [
        "<c/>" if each is None else _text(each) if isinstance(each, str) else f"<c><v>{each}</v></c>" for each in column
    ]


@lru_cache(maxsize=256)
def _text(text: str) -> str:
    """An inline string is never taken for a formula or a link."""
    safe = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text[:_LONGEST_TEXT]))
    return f'<c t="inlineStr"><is><t xml:space="preserve">{safe}</t></is></c>'

"""The files that a report becomes. Each format's libraries load when it is asked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.module_loading import import_string

if TYPE_CHECKING:
    from lesionweb.reports.study import Study


@dataclass(frozen=True)
class Format:
    label: str
    description: str
    ending: str
    content_type: str
    writer: str
    """A function of this package that takes a `Study` and returns the file, whole or in pieces."""

    def write(self, study: Study) -> Iterable[bytes]:
        """Return the file in pieces. Whatever grows with the number of cases is made as it is read."""
        content: bytes | Iterable[bytes] = import_string(f"{__name__}.{self.writer}")(study)
        return [content] if isinstance(content, bytes) else content


_CSV = "text/csv; charset=utf-8"

FORMATS = {
    "pdf": Format(
        "PDF report",
        "Verdicts, tables, charts, the best, median and worst cases, and a methods paragraph.",
        "report.pdf",
        "application/pdf",
        "pdf.pdf",
    ),
    "xlsx": Format(
        "Excel workbook",
        "A sheet for each table, and one with every case, as unrounded numbers.",
        "report.xlsx",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "workbook.workbook",
    ),
    "tex": Format(
        "LaTeX tables",
        "A document of booktabs tables, best in bold, ready to compile or to paste from.",
        "report.tex",
        "application/x-tex; charset=utf-8",
        "latex.latex",
    ),
    "csv": Format(
        "Per-case CSV", "A row for each case and method, as fractions or pixels.", "cases.csv", _CSV, "flat.cases_csv"
    ),
    "summary": Format(
        "Summary CSV",
        "Mean, SD, median, n and failures for each metric, overall and broken down.",
        "summary.csv",
        _CSV,
        "flat.summary_csv",
    ),
    "zip": Format(
        "Predicted masks",
        "A zip of PNG files, with a folder for each method.",
        "masks.zip",
        "application/zip",
        "masks.masks_zip",
    ),
}

"""The files that a report becomes. Each format's libraries load when it is asked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.module_loading import import_string

if TYPE_CHECKING:
    from lesionweb.reports.overview import RunsOverview
    from lesionweb.reports.study import Study


@dataclass(frozen=True)
class Format[View]:
    label: str
    description: str
    ending: str
    content_type: str
    writer: str
    """A function of this package that takes a view, such as a `Study`, and returns the file, whole or in pieces."""

    def write(self, view: View) -> Iterable[bytes]:
        """Return the file in pieces. Whatever grows with the number of cases is made as it is read."""
        content: bytes | Iterable[bytes] = import_string(f"{__name__}.{self.writer}")(view)
        return [content] if isinstance(content, bytes) else content


_CSV = "text/csv; charset=utf-8"
_TEX = "application/x-tex; charset=utf-8"
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

FORMATS: dict[str, Format[Study]] = {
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
        _XLSX,
        "workbook.workbook",
    ),
    "tex": Format(
        "LaTeX tables",
        "A document of booktabs tables, best in bold, ready to compile or to paste from.",
        "report.tex",
        _TEX,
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

OVERVIEW_FORMATS: dict[str, Format[RunsOverview]] = {
    "pdf": Format("PDF", "The tables, with what each column is of.", "results.pdf", "application/pdf", "overview.pdf"),
    "xlsx": Format("Excel", "A sheet for each table, unrounded.", "results.xlsx", _XLSX, "overview.workbook"),
    "csv": Format("CSV", "A row for each dataset, method and metric.", "results.csv", _CSV, "overview.csv"),
    "tex": Format("LaTeX", "Tables to paste into a paper.", "results.tex", _TEX, "overview.latex"),
}

"""The report as a workbook: a sheet for each table, with real numbers."""

import io
import re
from collections.abc import Iterable, Sequence
from functools import cache

from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from lesionweb.reports.contents import methods_paragraphs, report_sections
from lesionweb.reports.study import Study
from segmentation.reports.cells import Table, Value
from segmentation.reports.rows import case_header, case_rows

_LONGEST_SHEET_NAME = 31


def workbook(study: Study) -> bytes:
    file = io.BytesIO()
    with Workbook(file, {"constant_memory": True}) as book:
        writer = _Writer(book)
        about, sections = book.add_worksheet("About"), report_sections(study)
        lines = [(each.cohort.label, " ".join([each.headline, *each.notes])) for each in sections]
        for number, section in enumerate(sections, 1):
            for table in section.tables:
                name = writer.add_table(table, f"{number} " if len(sections) > 1 else "")
                lines.append((f"Sheet “{name}”", f"{section.cohort.label}: {table.title}. {table.note}"))
        writer.add_cases(case_header(study), case_rows(study))
        about.set_column(0, 0, 38, writer.style(bold=True, text_wrap=True, valign="top"))
        about.set_column(1, 1, 120, writer.style(text_wrap=True, valign="top"))
        for row, line in enumerate([*methods_paragraphs(study), *lines]):
            _write_row(about, row, line)
    return file.getvalue()


class _Writer:
    def __init__(self, book: Workbook) -> None:
        self.book = book
        self.style = cache(lambda **properties: book.add_format(properties))
        self.heading = self.style(bold=True, bottom=1, text_wrap=True)

    def add_table(self, table: Table, prefix: str) -> str:
        sheet = self.book.add_worksheet(self._free_name(prefix + table.title))
        header = [table.block_label.capitalize()] * bool(table.block_label)
        sheet.set_column(0, len(header), 32 if table.columns[0].parts == () else 60)
        sheet.set_column(len(header) + 1, 60, 13)
        sheet.freeze_panes(1, len(header) + 1)
        header += [f"{each.label} {part}".strip() for each in table.columns for part in each.parts or [""]]
        _write_row(sheet, 0, header, [self.heading] * len(header))
        rows = [(block.heading, cells) for block in table.blocks for cells in block.rows]
        for row, (heading, cells) in enumerate(rows, 1):
            values: list[Value] = [heading] * bool(table.block_label)
            styles = [self.style()] * len(values)
            for column, cell in zip(table.columns, cells, strict=True):
                for place, value in enumerate(cell.values):
                    pattern = "0" if isinstance(value, int) else column.number_format
                    values.append(value)
                    styles.append(self.style(num_format=pattern, bold=cell.best and not place))
            _write_row(sheet, row, values, styles)
        return str(sheet.name)

    def add_cases(self, header: list[str], rows: Iterable[Sequence[Value]]) -> None:
        sheet = self.book.add_worksheet("Cases")
        sheet.set_column(0, 1, 24)
        sheet.set_column(2, len(header), 13)
        sheet.freeze_panes(1, 2)
        _write_row(sheet, 0, header, [self.heading] * len(header))
        last = 0
        for last, values in enumerate(rows, 1):
            _write_row(sheet, last, values)
        sheet.autofilter(0, 0, last, len(header) - 1)

    def _free_name(self, title: str) -> str:
        title = re.sub(r"[][:*?/\\']", " ", title).replace("Errors and boundary by", "Errors by")
        taken = {sheet.name.lower() for sheet in self.book.worksheets()}
        name, repeat = title[:_LONGEST_SHEET_NAME].strip(), 1
        while name.lower() in taken:
            repeat += 1
            name = f"{title[: _LONGEST_SHEET_NAME - 4]} {repeat}"
        return name


def _write_row(sheet: Worksheet, row: int, values: Sequence[Value], styles: Sequence[Format] = ()) -> None:
    # `write` would take a user's "=1+1" for a formula and "http://…" for a link.
    for column, value in enumerate(values):
        if value is not None:
            write = sheet.write_string if isinstance(value, str) else sheet.write_number
            write(row, column, value, styles[column] if styles else None)

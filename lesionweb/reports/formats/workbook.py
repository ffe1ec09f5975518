"""The report as a workbook: a sheet for each table, with real numbers."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.utility import xl_range
from xlsxwriter.worksheet import Worksheet

from lesionweb.reports.contents import methods_paragraphs, report_sections
from lesionweb.reports.formats.long_sheets import with_rows
from lesionweb.reports.study import Study
from segmentation.reports.cells import Table, Value
from segmentation.reports.rows import case_header, case_rows

_LONGEST_SHEET_NAME = 31
MOST_ROWS = 1_048_575
"""What Excel allows below a sheet's header. Further cases go on further sheets."""


def workbook(study: Study) -> Iterator[bytes]:
    file, header, rows = io.BytesIO(), case_header(study), case_rows(study)
    with Workbook(file, {"in_memory": True}) as book:
        writer, sections, additions = _Writer(book), report_sections(study), {}
        lines = [(each.cohort.label, " ".join([each.headline, *each.notes, each.weak_spots])) for each in sections]
        for number, section in enumerate(sections, 1):
            for table in section.tables:
                name = writer.add_table(table, f"{number} " if len(sections) > 1 else "")
                lines.append((f"Sheet “{name}”", f"{section.cohort.label}: {table.title}. {table.note}"))
        replicates = sum(len(each.rows) for each in study.methods)
        total = len(study.cases) * replicates
        for start in range(0, max(1, total), MOST_ROWS):
            count = min(MOST_ROWS, total - start)
            sheet = writer.add_cases(header, count)
            additions[len(book.worksheets()) - 1] = xl_range(0, 0, count, len(header) - 1), islice(rows, count)
            if total > MOST_ROWS:
                lines.append((f"Sheet “{sheet}”", f"Rows {start + 1:,} to {start + count:,} of {total:,}."))
        writer.describe([*methods_paragraphs(study), *lines])
    return with_rows(file.getvalue(), additions)


def tables_workbook(paragraphs: list[tuple[str, str]], tables: list[Table]) -> bytes:
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        writer = _Writer(book)
        writer.describe([*paragraphs, *((f"Sheet “{writer.add_table(each, '')}”", each.note) for each in tables)])
    return file.getvalue()


class _Writer:
    def __init__(self, book: Workbook) -> None:
        self.book = book
        self.style = cache(lambda **properties: book.add_format(properties))
        self.heading = self.style(bold=True, bottom=1, text_wrap=True)
        self.about = book.add_worksheet("About")

    def describe(self, paragraphs: list[tuple[str, str]]) -> None:
        self.about.set_column(0, 0, 38, self.style(bold=True, text_wrap=True, valign="top"))
        self.about.set_column(1, 1, 120, self.style(text_wrap=True, valign="top"))
        for row, line in enumerate(paragraphs):
            _write_row(self.about, row, line)

    def add_table(self, table: Table, prefix: str) -> str:
        sheet = self.book.add_worksheet(self._free_name(prefix + table.title))
        header = [table.block_label.capitalize()] * bool(table.block_label)
        sheet.set_column(0, len(header), 32 if table.columns[0].parts == () else 60)
        sheet.set_column(len(header) + 1, 60, 13)
        sheet.freeze_panes(1, len(header) + 1)
        header += [f"{each.title} {part}".strip() for each in table.columns for part in each.parts or [""]]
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

    def add_cases(self, header: list[str], count: int) -> str:
        """Add a sheet with its header, ready for `count` rows."""
        sheet = self.book.add_worksheet(self._free_name("Cases"))
        sheet.set_column(0, 1, 24)
        sheet.set_column(2, len(header), 13)
        sheet.freeze_panes(1, 2)
        _write_row(sheet, 0, header, [self.heading] * len(header))
        sheet.autofilter(0, 0, count, len(header) - 1)
        return str(sheet.name)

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

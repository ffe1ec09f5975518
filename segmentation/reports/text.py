"""Tables and verdicts as plain text, for a terminal."""

from unicodedata import east_asian_width

from segmentation.reports.cells import Cell, Table, printable
from segmentation.reports.overview import overview_headline, overview_notes, overview_tables
from segmentation.reports.sections import Section
from segmentation.results.overview import Overview


def section_text(section: Section) -> str:
    head = "\n".join(map(printable, [f"{section.cohort.label} (means over cases)", section.headline, *section.notes]))
    verdicts, subgroups = (map(table_text, tables) for tables in (section.verdicts, section.subgroups))
    return "\n\n".join([head, *verdicts, printable(section.weak_spots), *subgroups])


def overview_text(overview: Overview) -> str:
    head = "\n".join(map(printable, filter(None, [overview_headline(overview), *overview_notes(overview)])))
    tables = (f"{table_text(table)}\n{printable(table.note)}" for table in overview_tables(overview))
    return "\n\n".join(filter(None, [head, *tables]))


def table_text(table: Table) -> str:
    heads = [(column.group, column.label) if column.group else column.lines for column in table.columns]
    groups = [""] + [column.group for column in table.columns]
    above = [printable(top) * (not top or top != before) for (top, _), before in zip(heads, groups, strict=False)]
    header = [*[above] * any(above), [printable(bottom) for _, bottom in heads]]
    blocks = [
        [[_text(cell, first=not at) for at, cell in enumerate(row)] for row in each.rows] for each in table.blocks
    ]
    widths = [max(map(_width, cells)) for cells in zip(*header, *(row for rows in blocks for row in rows), strict=True)]

    def line(row: list[str]) -> str:
        gaps = [" " * (width - _width(text)) for text, width in zip(row, widths, strict=True)]
        cells = zip(table.columns, row, gaps, strict=True)
        return "  ".join(gap + text if each.numeric and not each.group else text + gap for each, text, gap in cells)

    lines = [printable(table.title), *map(line, header)]
    for block, rows in zip(table.blocks, blocks, strict=True):
        lines += [f"[{printable(block.heading)}]"] * bool(block.heading) + list(map(line, rows))
    return "\n".join(map(str.rstrip, lines))


def _text(cell: Cell, *, first: bool) -> str:
    """Of the asides, a line has room only for remarks on the method and for a smaller n."""
    remark = f" ({cell.aside})" if cell.aside and (first or cell.aside.startswith("n=")) else ""
    return printable(cell.text + cell.mark + remark)


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)

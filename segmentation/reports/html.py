"""Tables and verdicts as plain HTML, for a notebook."""

from html import escape

from segmentation.reports.cells import Cell, Table
from segmentation.reports.overview import overview_headline, overview_notes, overview_tables
from segmentation.reports.sections import Section
from segmentation.results.overview import Overview

_LEFT = ' style="text-align: left"'


def section_html(section: Section) -> str:
    subgroups = "".join(map(table_html, section.subgroups))
    return (
        f"<h3>{escape(section.cohort.label)}</h3>{_lead(section.headline, section.notes)}"
        + "".join(map(table_html, section.verdicts))
        + f"<details><summary>{escape(section.weak_spots)}</summary>{subgroups}</details>"
    )


def overview_html(overview: Overview) -> str:
    tables = "".join(map(table_html, overview_tables(overview)))
    return _lead(overview_headline(overview), overview_notes(overview)) + tables


def table_html(table: Table) -> str:
    groups = "".join(f'<th colspan="{span}">{escape(group)}</th>' for group, span in table.groups)
    heads = "".join(f"<th{_LEFT * (not each.numeric)}>{escape(each.label)}</th>" for each in table.columns)
    rows = []
    for block in table.blocks:
        rows += [f'<th colspan="{len(table.columns)}"{_LEFT}>{escape(block.heading)}</th>'] * bool(block.heading)
        rows += ["".join(map(_cell, cells)) for cells in block.rows]
    head, body = ("".join(f"<tr>{row}</tr>" for row in part if row) for part in ([groups, heads], rows))
    return (
        f"<h4>{escape(table.title)}</h4><table><thead>{head}</thead><tbody>{body}</tbody></table>"
        f"<p><small>{escape(table.note)}</small></p>"
    )


def _lead(headline: str, notes: list[str]) -> str:
    return f"<p><b>{escape(headline)}</b> {escape(' '.join(notes))}</p>"


def _cell(cell: Cell) -> str:
    text = f"<b>{escape(cell.text)}</b>" if cell.best else escape(cell.text)
    return f"<td{_LEFT * cell.is_text}>{text}<sup>{cell.mark}</sup> <small>{escape(cell.aside)}</small></td>"

"""The summary that commands print."""

from unicodedata import east_asian_width

from lesionweb.reports.agreement import agreement_tables
from lesionweb.reports.contents import scope
from lesionweb.reports.study import Study
from segmentation.reports.cells import Table, printable
from segmentation.reports.summaries import cohort_notes, metric_tables


def summary_text(study: Study) -> str:
    paragraphs = [" ".join([f"{study.run.dataset.name}.", *scope(study)])]
    for cohort in study.cohorts:
        paragraphs.append("\n".join([f"{cohort.label} (means over cases)", *cohort_notes(study, cohort)]))
        paragraphs.extend(map(_aligned, [*metric_tables(study, cohort), *agreement_tables(study, cohort)]))
    return "\n\n".join(paragraphs)


def _aligned(table: Table) -> str:
    above, below = zip(*(column.lines for column in table.columns), strict=True)
    rows = [above, below, *([printable(cell.text) for cell in row] for block in table.blocks for row in block.rows)]
    widths = [max(map(_width, cells)) for cells in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = [" " * (width - _width(text)) for text, width in zip(row, widths, strict=True)]
        cells = zip(table.columns, row, gaps, strict=True)
        lines.append("  ".join(gap + text if column.numeric else text + gap for column, text, gap in cells))
    return "\n".join(map(str.rstrip, lines))


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)

"""The table of several datasets in each format."""

from lesionweb.reports.overview import RunsOverview
from segmentation.reports.overview import ROW_HEADER, overview_headline, overview_notes, overview_rows, overview_tables
from segmentation.spreadsheets import csv_bytes

TITLE = "Methods by datasets"


def _remarks(overview: RunsOverview) -> list[str]:
    return list(filter(None, [overview_headline(overview), *overview.mismatches, *overview_notes(overview)]))


def csv(overview: RunsOverview) -> bytes:
    return csv_bytes(ROW_HEADER, overview_rows(overview))


def latex(overview: RunsOverview) -> bytes:
    from segmentation.reports.latex import document, escaped, floats

    main, *others = overview_tables(overview)
    parts = ["% Paste any table as it is. Your preamble needs \\usepackage{booktabs,graphicx}."]
    parts += [*floats(main, label="tab:results"), *(each for table in others for each in floats(table)), r"\clearpage"]
    parts += map(escaped, _remarks(overview))
    parts += [rf"\paragraph{{{escaped(head)}}} {escaped(text)}" for head, text in overview.paragraphs]
    return document(parts).encode()


def pdf(overview: RunsOverview) -> bytes:
    from lesionweb.reports.formats.pdf import tables_pdf

    return tables_pdf(TITLE, _remarks(overview), overview_tables(overview), overview.paragraphs)


def workbook(overview: RunsOverview) -> bytes:
    from lesionweb.reports.formats.workbook import tables_workbook

    return tables_workbook([(TITLE, " ".join(_remarks(overview))), *overview.paragraphs], overview_tables(overview))

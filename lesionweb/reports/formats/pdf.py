"""The report as a PDF."""

import io
import threading
from dataclasses import replace
from itertools import batched, zip_longest

from reportlab import platypus
from reportlab.lib.pagesizes import A4
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from lesionweb.reports.charts.plates import plate, telling_cases
from lesionweb.reports.contents import methods_paragraphs, report_sections, scope
from lesionweb.reports.formats import typesetting
from lesionweb.reports.formats.typesetting import markup, paragraph, set_table
from lesionweb.reports.study import Study
from segmentation.reports.cells import Table
from segmentation.reports.charts.canvas import DPI
from segmentation.reports.charts.catalogue import charts_of
from segmentation.reports.charts.drawing import chart_file
from segmentation.reports.sections import Section

_MARGIN = 13 * mm
_FRAME_PADDING = 6
_WIDTH, _HEIGHT = (side - 2 * _MARGIN - 2 * _FRAME_PADDING for side in A4)
_MOST_ACROSS = 5

_building = threading.Lock()


def pdf(study: Study) -> bytes:
    name = study.run.dataset.name
    story = [paragraph(name, typesetting.TITLE), paragraph(" ".join(scope(study)))]
    sections = report_sections(study)
    if len(sections) > 1:
        story += [_headed(each.cohort.label, each.headline) for each in sections]
    for place, section in enumerate(sections):
        story += [platypus.PageBreak()] * bool(place) + _section(study, section)
    story += [platypus.CondPageBreak(200), paragraph("Methods", typesetting.HEADING)]
    story += [_headed(*each) for each in methods_paragraphs(study)]
    return _build(story, f"{name}: {study.run.name}")


def tables_pdf(title: str, remarks: list[str], tables: list[Table], paragraphs: list[tuple[str, str]]) -> bytes:
    story = [paragraph(title, typesetting.TITLE), *map(paragraph, remarks)]
    story += [each for table in tables for part in _side_by_side(table) for each in set_table(part, _WIDTH)]
    return _build([*story, paragraph("Methods", typesetting.HEADING), *(_headed(*each) for each in paragraphs)], title)


def _side_by_side(table: Table) -> list[Table]:
    """Cut a table of methods by datasets into parts that fit the page, each with the first column."""
    if not table.groups:
        return [table]
    parts = [(0, *places) for places in batched(range(1, len(table.columns)), _MOST_ACROSS)]
    return [
        replace(
            table,
            title=table.title + ", continued" * (places != parts[0]),
            columns=[table.columns[at] for at in places],
            blocks=[replace(block, rows=[[row[at] for at in places] for row in block.rows]) for block in table.blocks],
            note=table.note * (places == parts[-1]),
        )
        for places in parts
    ]


def _build(story: list[platypus.Flowable], title: str) -> bytes:
    file, margins = io.BytesIO(), {f"{side}Margin": _MARGIN for side in ("left", "right", "top", "bottom")}
    document = platypus.SimpleDocTemplate(
        file,
        pagesize=A4,
        title=title,
        author="",
        creator="lesionweb",
        initialFontName="Sans",
        **margins,
    )
    with _building:  # Documents share ReportLab's fonts, which it reads as it saves.
        document.build(story, onFirstPage=_footer, onLaterPages=_footer)
    return file.getvalue()


def _headed(head: str, text: str) -> platypus.Paragraph:
    return platypus.Paragraph(f"<b>{markup(head)}.</b> {markup(text)}", typesetting.BODY)


def _section(study: Study, section: Section) -> list[platypus.Flowable]:
    cohort = section.cohort
    story = [paragraph(cohort.label, typesetting.HEADING), paragraph(section.headline, typesetting.LEAD)]
    story += [paragraph(note, typesetting.NOTE) for note in section.notes]
    story += [each for table in section.verdicts for each in set_table(table, _WIDTH)]

    charts = [
        [
            paragraph(chart.title, typesetting.SUBHEADING),
            _picture(chart_file(study, cohort, chart.key, "png"), _WIDTH / 2 - 12),
            paragraph(chart.caption, typesetting.NOTE),
        ]
        for chart in charts_of(study, cohort)
    ]
    grid = [
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LEFTPADDING", (0, 0), (-1, -1), 0),
        ("TOPPADDING", (0, 0), (-1, -1), 10),
    ]
    story.append(platypus.Table(list(zip_longest(charts[::2], charts[1::2])), [_WIDTH / 2] * 2, style=grid))

    if cases := telling_cases(study, cohort):
        caption = f"Chosen by {study.metric.label}, averaged over the methods."
        # Many methods fill a page with each case.
        plates = [cases] if len(study.methods) <= 10 else [[case] for case in cases]
        first, *rest = (_picture(plate(study, each, "jpg"), _WIDTH) for each in plates)
        story += [
            platypus.KeepTogether([paragraph("Best, median and worst cases", typesetting.SUBHEADING), first]),
            *rest,
        ]
        story.append(paragraph(caption, typesetting.NOTE))
    story += [paragraph("Where does each method do worst?", typesetting.SUBHEADING), paragraph(section.weak_spots)]
    return story + [each for table in (*section.subgroups, *section.details) for each in set_table(table, _WIDTH)]


def _picture(content: bytes, width: float) -> platypus.Image:
    picture = platypus.Image(io.BytesIO(content), mask=None, hAlign="LEFT")
    scale = min(72 / DPI, width / picture.imageWidth, 0.85 * _HEIGHT / picture.imageHeight)
    picture.drawWidth, picture.drawHeight = scale * picture.imageWidth, scale * picture.imageHeight
    return picture


def _footer(canvas: Canvas, document: platypus.BaseDocTemplate) -> None:
    canvas.setFont("Sans", 6.5)
    canvas.setFillColor(typesetting.MUTED)
    edge = _MARGIN + _FRAME_PADDING
    canvas.drawString(edge, 9 * mm, "lesionweb is a research tool. It outlines lesions and never states a diagnosis.")
    canvas.drawRightString(A4[0] - edge, 9 * mm, str(document.page))

"""Text and tables for ReportLab."""

import hashlib
import io
from functools import cache
from html import escape
from itertools import groupby

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from reportlab import platypus
from reportlab.lib.colors import HexColor
from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont, registerFontFamily, stringWidth
from reportlab.pdfbase.ttfonts import TTFont

from segmentation.reports import fonts
from segmentation.reports.cells import Cell, Table, printable

INK, MUTED, RULE, SHADE = "#1c1d20", "#5c5f66", "#dcdcd8", "#f1f1ef"

registerFont(TTFont("Sans", fonts.REGULAR))
registerFont(TTFont("Sans-Bold", fonts.BOLD))
registerFontFamily("Sans", normal="Sans", bold="Sans-Bold")

BODY = ParagraphStyle("body", fontName="Sans", fontSize=8.5, leading=12, spaceAfter=5, textColor=HexColor(INK))
LEAD = ParagraphStyle("lead", BODY, fontSize=10, leading=14)
NOTE = ParagraphStyle("note", BODY, fontSize=7, leading=9.5, spaceBefore=3, textColor=HexColor(MUTED))
TITLE = ParagraphStyle("title", BODY, fontName="Sans-Bold", fontSize=18, leading=23)
HEADING = ParagraphStyle("heading", TITLE, fontSize=12.5, leading=16, spaceBefore=12)
SUBHEADING = ParagraphStyle("subheading", TITLE, fontSize=9, leading=12, spaceBefore=10, spaceAfter=3)

_CELL = ParagraphStyle("cell", BODY, fontSize=7, leading=8.8, spaceAfter=0)
_FIGURE = ParagraphStyle("figure", _CELL, alignment=TA_RIGHT)
_HEAD_SIZE, _ASIDE_SIZE, _PADDING = 6.2, 5.3, 2.5
_WIDEST_FIGURE = 75
_ROWS_TOGETHER = 8

_EMBEDDED = "embedded"
_READERS_FONTS = {"HeiseiKakuGo-W5": "shift_jis", "STSong-Light": "gbk", "HYGothic-Medium": "cp949"}
"""Adobe's standard CJK fonts, each with an encoding that has its characters."""


@cache
def _cjk_font(text: str) -> str:
    """Register a TrueType font of just these characters, since ReportLab cannot embed Noto's PostScript outlines."""
    name = f"CJK-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
    glyphs, widths = {".notdef": TTGlyphPen(None).glyph()}, {".notdef": (fonts.EM, 0)}
    names = {ord(character): f"u{ord(character):X}" for character in text}
    for code, glyph_name in names.items():
        glyph, pen = fonts.glyph_of(chr(code)), TTGlyphPen(None)
        glyph.outline.replay(Cu2QuPen(pen, max_err=1, reverse_direction=True))
        glyphs[glyph_name] = pen.glyph()
        widths[glyph_name] = glyph.width, min((x for x, _ in glyphs[glyph_name].coordinates), default=0)
    font = FontBuilder(fonts.EM, isTTF=True)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap(names)
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(widths)
    font.setupHorizontalHeader(ascent=880, descent=-120)
    font.setupNameTable({"familyName": name, "styleName": "Regular", "psName": name})
    font.setupPost()
    file = io.BytesIO()
    font.save(file)
    file.seek(0)
    registerFont(TTFont(name, file))
    return name


@cache
def _readers_font(name: str) -> str:
    registerFont(UnicodeCIDFont(name))
    return name


def _font_name(character: str) -> str:
    """Name the font of a character that DejaVu Sans lacks. Where none is installed, the PDF's reader supplies one."""
    match fonts.font_of(character):
        case fonts.REGULAR:
            return ""
        case None:
            having = (name for name, charset in _READERS_FONTS.items() if character.encode(charset, "ignore"))
            return next(map(_readers_font, having), "")
        case _:
            return _EMBEDDED


def markup(text: str) -> str:
    """Return plain text as a paragraph's markup."""
    runs = ((font, escape("".join(run))) for font, run in groupby(printable(text), _font_name))
    named = ((_cjk_font(run) if font == _EMBEDDED else font, run) for font, run in runs)
    return "".join(f'<font name="{font}">{run}</font>' if font else run for font, run in named)


def paragraph(text: str, style: ParagraphStyle = BODY) -> platypus.Paragraph:
    return platypus.Paragraph(markup(text), style)


def set_table(table: Table, width: float) -> list[platypus.Flowable]:
    styles = [_FIGURE if column.numeric else _CELL for column in table.columns]
    heads = (f'<font size="{_HEAD_SIZE}" color="{MUTED}">{markup(column.title)}</font>' for column in table.columns)
    rows = [list(map(platypus.Paragraph, heads, styles, strict=False))]
    commands: list[tuple[object, ...]] = [
        ("FONTNAME", (0, 0), (-1, -1), "Sans"),
        ("VALIGN", (0, 0), (-1, 0), "BOTTOM"),
        ("VALIGN", (0, 1), (-1, -1), "TOP"),
        *((f"{side}PADDING", (0, 0), (-1, -1), _PADDING) for side in ("LEFT", "RIGHT", "TOP", "BOTTOM")),
        ("LINEBELOW", (0, 1), (-1, -1), 0.3, HexColor(RULE)),
        ("LINEBELOW", (0, 0), (-1, 0), 0.6, HexColor(INK)),
    ]
    for block in table.blocks:
        if block.heading:
            ends = (0, len(rows)), (-1, len(rows))
            commands += [
                ("SPAN", *ends),
                ("BACKGROUND", *ends, HexColor(SHADE)),
                ("NOSPLIT", ends[0], (-1, len(rows) + min(len(block.rows), _ROWS_TOGETHER))),
            ]
            rows.append([platypus.Paragraph(f"<b>{markup(block.heading)}</b>", _CELL), *[""] * (len(styles) - 1)])
        rows += [list(map(platypus.Paragraph, map(_cell_markup, cells), styles, strict=False)) for cells in block.rows]
    return [
        platypus.CondPageBreak(min(170, 70 + 20 * len(rows))),
        paragraph(table.title, SUBHEADING),
        platypus.Table(rows, _widths(table, width), style=commands, repeatRows=1),
        paragraph(table.note, NOTE),
    ]


def _cell_markup(cell: Cell) -> str:
    swatch = f'<font color="{cell.colour}">●</font>\u00a0' * bool(cell.colour)
    text = f"<b>{markup(cell.text)}</b>" if cell.best else markup(cell.text)
    aside = f'<br/><font size="{_ASIDE_SIZE}" color="{MUTED}">{markup(cell.aside)}</font>' * bool(cell.aside)
    return swatch + text + f"<super>{cell.mark}</super>" * bool(cell.mark) + aside


def _widths(table: Table, width: float) -> list[float]:
    """Give figures the room that they need and names the rest, and share out whatever is left after that."""
    needs = []
    for place, column in enumerate(table.columns):
        cells = [row[place] for block in table.blocks for row in block.rows]
        texts = [(word, "Sans", _HEAD_SIZE) for word in column.title.split()]
        texts += [
            (cell.text + cell.mark, "Sans-Bold" if cell.best or not place else "Sans", _CELL.fontSize) for cell in cells
        ]
        texts += [(cell.aside.partition(" n=")[0], "Sans", _ASIDE_SIZE) for cell in cells]
        need = max(stringWidth(*each) for each in texts) + 2 * _PADDING
        needs.append(min(need + 0.5, _WIDEST_FIGURE) if place and column.numeric and not column.group else need + 12)
    first = max(60, min(needs[0], width - sum(needs[1:])))
    spare = (width - first - sum(needs[1:])) / len(needs)
    return [first + spare, *(need + spare for need in needs[1:])]

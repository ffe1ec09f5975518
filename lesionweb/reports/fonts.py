"""The fonts of charts and documents: DejaVu Sans, which Matplotlib ships, and Noto for Chinese, Japanese and Korean."""

import io
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import matplotlib
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont
from matplotlib.ft2font import FT2Font
from noto_cjk_sans_jp_regular import FONT_PATH

REGULAR = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
BOLD = REGULAR.with_name("DejaVuSans-Bold.ttf")
CJK = Path(str(FONT_PATH))


@cache
def characters_in(font: Path) -> frozenset[str]:
    return frozenset(map(chr, FT2Font(str(font)).get_charmap()))


def cjk_as_truetype(characters: Iterable[str], name: str) -> io.BytesIO:
    """Return a small TrueType font of these characters. ReportLab cannot embed Noto's own PostScript outlines."""
    with TTFont(CJK, lazy=True) as source:
        names, outlines = source.getBestCmap(), source.getGlyphSet()
        wanted = {ord(character): names[ord(character)] for character in sorted(characters)}
        glyphs, widths = {}, {}
        for glyph in dict.fromkeys([".notdef", *wanted.values()]):
            pen = TTGlyphPen(None)
            outlines[glyph].draw(Cu2QuPen(pen, max_err=1, reverse_direction=True))
            glyphs[glyph], widths[glyph] = pen.glyph(), source["hmtx"][glyph]
        font = FontBuilder(source["head"].unitsPerEm, isTTF=True)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap(wanted)
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(widths)
    font.setupHorizontalHeader(ascent=880, descent=-120)
    font.setupNameTable({"familyName": name, "styleName": "Regular", "psName": name})
    font.setupPost()
    file = io.BytesIO()
    font.save(file)
    file.seek(0)
    return file

"""The fonts of charts and documents: DejaVu Sans, which Matplotlib ships, and the system's own for CJK characters."""

import threading
from functools import cache
from pathlib import Path
from typing import NamedTuple

import matplotlib
from fontTools.pens.recordingPen import DecomposingRecordingPen, RecordingPen
from fontTools.pens.transformPen import TransformPen
from fontTools.ttLib import TTFont
from matplotlib.font_manager import findSystemFonts
from matplotlib.ft2font import FT2Font

REGULAR = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
BOLD = REGULAR.with_name("DejaVuSans-Bold.ttf")

CJK_FILES = (
    *("NotoSansCJK-Regular.ttc", "NotoSansCJK-VF.ttc", "wqy-zenhei.ttc"),  # Linux
    "Arial Unicode.ttf",  # macOS
    *("msyh.ttc", "malgun.ttf"),  # Windows
)

EM = 1000

_reading = threading.Lock()


class Glyph(NamedTuple):
    """A character's shape and width, in thousandths of an em."""

    outline: RecordingPen
    width: int


@cache
def cjk_fonts() -> tuple[Path, ...]:
    """Return the installed fonts for Chinese, Japanese and Korean, best first."""
    installed = {Path(file).name: Path(file) for file in findSystemFonts()}
    return tuple(installed[name] for name in CJK_FILES if name in installed)


@cache
def characters_in(font: Path) -> frozenset[str]:
    return frozenset(map(chr, FT2Font(str(font)).get_charmap()))


def font_of(character: str) -> Path | None:
    """Return the first font that has a character."""
    if character.isascii() or character in characters_in(REGULAR):
        return REGULAR
    return next((font for font in cjk_fonts() if character in characters_in(font)), None)


@cache
def _parsed(font: Path) -> TTFont:
    return TTFont(font, fontNumber=0)


def glyph_of(character: str) -> Glyph:
    """Return a character's shape from whichever font has it, or else a box."""
    with _reading:  # fontTools parses tables as they are first used.
        font = _parsed(font_of(character) or REGULAR)
        shapes, scale = font.getGlyphSet(), EM / font["head"].unitsPerEm
        shape = shapes[font.getBestCmap().get(ord(character), ".notdef")]
        whole, scaled = DecomposingRecordingPen(shapes), RecordingPen()
        shape.draw(whole)
    whole.replay(TransformPen(scaled, (scale, 0, 0, scale, 0, 0)))
    return Glyph(scaled, round(shape.width * scale))

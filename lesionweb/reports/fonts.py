"""The fonts of charts and documents: DejaVu Sans, which Matplotlib ships, and Noto for Chinese, Japanese and Korean."""

import threading
from functools import cache
from pathlib import Path
from typing import NamedTuple

import matplotlib
from fontTools.pens.recordingPen import DecomposingRecordingPen, RecordingPen
from fontTools.pens.transformPen import TransformPen
from fontTools.ttLib import TTFont
from matplotlib.ft2font import FT2Font
from noto_cjk_sans_jp_regular import FONT_PATH

REGULAR = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
BOLD = REGULAR.with_name("DejaVuSans-Bold.ttf")
CJK = Path(str(FONT_PATH))

EM = 1000

_reading = threading.Lock()


class Glyph(NamedTuple):
    """A character's shape and width, in thousandths of an em."""

    outline: RecordingPen
    width: int


@cache
def characters_in(font: Path) -> frozenset[str]:
    return frozenset(map(chr, FT2Font(str(font)).get_charmap()))


def needs_cjk(character: str) -> bool:
    return not character.isascii() and character not in characters_in(REGULAR) and character in characters_in(CJK)


@cache
def _parsed(font: Path) -> TTFont:
    return TTFont(font)


def glyph_of(character: str) -> Glyph:
    """Return a character's shape from whichever font has it, or else a box."""
    with _reading:  # fontTools parses tables as they are first used.
        font = _parsed(CJK if needs_cjk(character) else REGULAR)
        shapes, scale = font.getGlyphSet(), EM / font["head"].unitsPerEm
        shape = shapes[font.getBestCmap().get(ord(character), ".notdef")]
        whole, scaled = DecomposingRecordingPen(shapes), RecordingPen()
        shape.draw(whole)
    whole.replay(TransformPen(scaled, (scale, 0, 0, scale, 0, 0)))
    return Glyph(scaled, round(shape.width * scale))

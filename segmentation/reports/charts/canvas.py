"""The look of every figure, and how one becomes a file or a part of a page."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from xml.etree import ElementTree

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager

from segmentation.reports import fonts
from segmentation.reports.cells import printable

# reports.css swaps these three for the page's own, so that charts follow its theme.
INK, RULE, PAPER = "#33363b", "#dcdcd9", "#ffffff"

DPI, SCREEN_DPI = 300, 150

_drawing = threading.RLock()


@cache
def _style() -> dict[Any, Any]:
    for font in fonts.cjk_fonts():  # Matplotlib's own list may be older than the font.
        fontManager.addfont(font)
    return {
        "font.family": ["DejaVu Sans", *(FontProperties(fname=font).get_name() for font in fonts.cjk_fonts())],
        "font.size": 7.5,
        "axes.titlesize": 7,
        "text.parse_math": False,  # A name may hold dollar signs.
        **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK),
        **dict.fromkeys(["axes.linewidth", "grid.linewidth", "xtick.major.width", "ytick.major.width"], 0.5),
        **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 2.5),
        **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": RULE,
        "lines.linewidth": 1.2,
        "lines.markersize": 3.5,
        "legend.handlelength": 3,
        "legend.columnspacing": 1.2,
        "legend.fontsize": 7,
        "pdf.fonttype": 3,  # Noto's PostScript outlines cannot be embedded as TrueType.
        "svg.hashsalt": "lesionweb",
    }


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain figure only once pyplot has been used."""
        self.savefig(file := io.BytesIO(), format="png", dpi=SCREEN_DPI)
        return file.getvalue()


@contextmanager
def new_figure(width: float, height: float) -> Iterator[Figure]:
    """Lend a figure of this many inches. Draw and save it inside the block: Matplotlib's settings are global."""
    with _drawing, matplotlib.rc_context(_style()):
        yield _Figure(figsize=(width, height), layout="constrained")


def label(text: str, longest: int = 32) -> str:
    """Shorten a name in its middle, since those of related models often differ only at the end."""
    text, kept = printable(text), (longest - 1) // 2
    return text if len(text) <= longest else f"{text[:kept]}…{text[-kept:]}"


def as_file(figure: Figure, suffix: str) -> bytes:
    file = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(suffix)
    figure.savefig(file, format=suffix, dpi=DPI, metadata=undated)
    return file.getvalue()


def as_markup(figure: Figure) -> str:
    """Return the inside of an SVG element, with real text, and attributes for the styles that pages forbid."""
    file = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format="svg", dpi=200, transparent=True)
    drawing = ElementTree.fromstring(file.getvalue())
    for element in drawing.iter():
        element.tag = element.tag.rpartition("}")[2]
        attributes = {name.rpartition("}")[2]: value for name, value in element.items()}
        declarations = (each.partition(":") for each in attributes.pop("style", "").split(";") if each.strip())
        attributes |= {name.strip(): value.strip() for name, _, value in declarations}
        attributes.pop("font-family", None)
        if element.tag == "g":
            attributes.pop("id", None)  # Every figure has the same ones.
        element.attrib = attributes
    shown = (each for each in drawing if each.tag != "metadata" and each.find("style") is None)
    return "".join(ElementTree.tostring(each, encoding="unicode") for each in shown)

"""Tables as LaTeX that needs booktabs and graphicx alone, and a document round them for pdfLaTeX."""

import re
import textwrap
import unicodedata
from typing import Any

from fontTools.pens.basePen import BasePen

from segmentation.reports.cells import Cell, Column, Table, printable
from segmentation.reports.fonts import EM, glyph_of

_ROWS_A_TABLE = 18
_LONGEST_UNWRAPPED = 32

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # After \\, these would be read as its options.
    | {
        "\\": r"\textbackslash{}",
        "\0": r"\allowbreak{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\textquotedbl{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "−": "$-$",
        "·": r"$\cdot$",
        "–": r"\textendash{}",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "†": r"$\dagger$",
        "τ": r"$\tau$",
    }
)

_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx,iftex}
\ifPDFTeX\usepackage[T1]{fontenc}\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}\fi
\setlength{\emergencystretch}{3em}
"""

# The hidden letter inside the marked span is what lets a reader select and search for the character.
_FALLBACK = r"""% Characters that pdfLaTeX lacks are drawn from their outlines.
% Copy this block with any table that has one. With LuaLaTeX or XeLaTeX, load a font that has them instead.
\newcommand\lwdraw[3]{\leavevmode\scalebox{\csname f@size\endcsname}{%
  \pdfliteral{q 0.001 0 0 0.001 0 0 cm #3 f Q}\resizebox{#2bp}{0.7bp}{%
    \pdfliteral page{/Span<</ActualText<feff#1>>>BDC 3 Tr}M\pdfliteral page{0 Tr EMC}}}\allowbreak}
\newcommand\lwglyph[5]{\ifPDFTeX\ifcsname u8:\detokenize{#1}\endcsname\else
  \DeclareUnicodeCharacter{#2}{\lwdraw{#3}{#4}{#5}}\fi\fi}
"""


def escaped(text: str) -> str:
    plain = unicodedata.normalize("NFC", printable(text))
    # A long name with no space would otherwise run over the figures beside it.
    plain = re.sub(r"\S{28,}", lambda word: "\0".join(textwrap.wrap(word[0], 8)), plain).translate(_ESCAPES)
    return re.sub(r"([-,'])(?=\1)", r"\1{}", plain)  # Doubled, these would join into a dash or a quotation mark.


def fragment(parts: list[str]) -> str:
    """Join tables that are to be pasted into a paper."""
    return "\n\n".join([r"% The preamble needs \usepackage{booktabs,graphicx}.", *parts]) + "\n"


def document(parts: list[str]) -> str:
    body = "\n\n".join(parts)
    return f"{_PREAMBLE}{_fallbacks(body)}\n\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


def floats(table: Table, cohort: str = "", *, label: str = "") -> list[str]:
    """Set a table as floats of a page at most. One with groups of columns spans both columns of a paper."""
    rows: list[str] = []
    wraps = any(len(cells[0].text) > _LONGEST_UNWRAPPED for block in table.blocks for cells in block.rows)
    for block in table.blocks:
        heading = rf"\multicolumn{{{len(table.columns)}}}{{l}}{{\emph{{{escaped(block.heading)}}}}} \\" + "\n"
        for place, cells in enumerate(block.rows):
            starts = place == 0 or len(rows) % _ROWS_A_TABLE == 0
            rows.append(("\\midrule\n" + heading * bool(block.heading)) * starts + _row(cells, wraps))
    columns = ("p{5.5cm}" if wraps else "l") + "".join(
        "r" if column.numeric and not column.group else "l" for column in table.columns[1:]
    )
    title = escaped(f"{table.title} ({cohort})" if cohort else table.title)
    environment = "table*" if table.groups else "table"
    return [
        "\n".join(
            [
                rf"\begin{{{environment}}}[!htbp]",
                r"\centering\small\setlength{\tabcolsep}{4pt}",
                rf"\caption{{{title}{', continued' * bool(start)}. {escaped(table.note)}}}",
                *[rf"\label{{{label}}}"] * (bool(label) and not start),
                r"\smallskip",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{{columns}}}",
                r"\toprule",
                *_groups(table),
                " & ".join(map(_heading, table.columns)) + r" \\",
                *rows[start : start + _ROWS_A_TABLE],
                r"\bottomrule",
                r"\end{tabular}}",
                rf"\end{{{environment}}}",
            ]
        )
        for start in range(0, len(rows), _ROWS_A_TABLE)
    ]


def _groups(table: Table) -> list[str]:
    headings, rules, at = [], [], 1
    for group, span in table.groups:
        headings.append(rf"\multicolumn{{{span}}}{{c}}{{{escaped(group)}}}")
        rules += [rf"\cmidrule(lr){{{at}-{at + span - 1}}}"] * bool(group)
        at += span
    return [" & ".join(headings) + r" \\", " ".join(rules)] if headings else []


def _heading(column: Column) -> str:
    above, below = map(escaped, column.lines)
    return rf"\begin{{tabular}}[b]{{@{{}}r@{{}}}}{above}\\{below}\end{{tabular}}" if above else below


def _cell(cell: Cell) -> str:
    text = rf"\textbf{{{escaped(cell.text)}}}" if cell.best else escaped(cell.text)
    return text + {"": "", "*": "$^{*}$", "†": r"$^{\dagger}$"}[cell.mark]


def _row(cells: list[Cell], wraps: bool) -> str:
    line = r"\raggedright " * wraps + " & ".join(map(_cell, cells))
    if not any(cell.aside for cell in cells):
        return line + r" \\"
    asides = " & ".join(rf"{{\scriptsize {escaped(cell.aside)}}}" * bool(cell.aside) for cell in cells)
    return f"{line} \\\\[-2pt]\n{asides} \\\\[2pt]"


class _PdfPath(BasePen):  # type: ignore[misc]
    """Writes an outline as PDF's drawing operators."""

    def __init__(self) -> None:
        super().__init__()
        self.operators: list[str] = []

    def _add(self, operator: str, *points: Any) -> None:
        self.operators.append(" ".join([*(f"{value:.0f}" for point in points for value in point), operator]))

    def _moveTo(self, point: Any) -> None:
        self._add("m", point)

    def _lineTo(self, point: Any) -> None:
        self._add("l", point)

    def _curveToOne(self, *points: Any) -> None:
        self._add("c", *points)


def _fallbacks(body: str) -> str:
    definitions = []
    for character in sorted({each for each in body if ord(each) > 0xFF}):
        glyph, path = glyph_of(character), _PdfPath()
        glyph.outline.replay(path)
        codes = f"{{{ord(character):04X}}}{{{character.encode('utf-16-be').hex()}}}"
        definitions.append(
            rf"\lwglyph{{{character}}}{codes}{{{max(1, glyph.width) / EM}}}{{{' '.join(path.operators)}}}"
        )
    return _FALLBACK + "\n".join(definitions) + "\n" if definitions else ""

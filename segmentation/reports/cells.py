"""What a table is, and how numbers are rounded for people."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

type Value = float | str | None

MISSING = "–"


@dataclass(frozen=True)
class Column:
    label: str
    parts: tuple[str, ...] = ()
    """Names for a cell's values, where it has several. A spreadsheet gives each a column."""
    numeric: bool = True
    hint: str = ""
    number_format: str = "0.000"
    """How a spreadsheet shows the values."""
    link: str = ""
    group: str = ""
    """A heading that it shares with its neighbours, such as a dataset."""

    @property
    def title(self) -> str:
        return f"{self.group}: {self.label}" if self.group else self.label

    @property
    def lines(self) -> tuple[str, str]:
        """The label on two lines, broken before its bracket or its last word. A short one takes the second."""
        if not self.numeric or self.group or len(self.label) <= 10:
            return "", self.label
        place = self.label.rfind(" (") if " (" in self.label else self.label.rfind(" ")
        return self.label[: max(0, place)], self.label[place + 1 :]


@dataclass
class Cell:
    """`text` and the smaller `aside` are for reading; `values` are the same figures unrounded."""

    text: str
    values: tuple[Value, ...]
    aside: str = ""
    best: bool = False
    link: str = ""
    """The query that opens these cases in the gallery."""
    colour: str = ""
    mark: str = ""
    """A raised sign after the text, which the table's note explains."""

    @property
    def is_text(self) -> bool:
        return isinstance(self.values[0], str)


@dataclass(frozen=True)
class Block:
    """Rows that belong together, such as those of one diagnosis."""

    rows: list[list[Cell]]
    heading: str = ""
    link: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[Column]
    blocks: list[Block]
    note: str = ""
    block_label: str = ""
    """What the blocks' headings are values of."""

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each heading above the columns' own and how many it spans, if there are any."""
        spans = [(group, len(list(columns))) for group, columns in groupby(each.group for each in self.columns)]
        return spans if any(group for group, _ in spans) else []


def printable(text: str) -> str:
    """Replace control characters, which XML and TeX cannot hold, and line breaks."""
    return "".join(character if character.isprintable() else " " for character in text)


def listed(names: Sequence[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def rounded(value: float | None, pattern: str = ".3f") -> str:
    return MISSING if value is None else format(value, pattern).replace("-", "−")


def words(text: str, *, colour: str = "") -> Cell:
    return Cell(text, (text,), colour=colour)


def number(value: float | None, pattern: str = ".3f") -> Cell:
    return Cell(rounded(value, pattern), (value,))


def share(value: float | None) -> Cell:
    return number(value, ".1%")


def count(value: int, *, link: str = "") -> Cell:
    return Cell(f"{value:,}", (value,), link=link if value else "")


def span(ends: tuple[float, float] | None, pattern: str = ".3f") -> Cell:
    if ends is None:
        return Cell(MISSING, (None, None))
    return Cell(" to ".join(rounded(end, pattern) for end in ends), ends)


def p_value(p: float | None) -> Cell:
    return Cell("< 0.001" if p is not None and p < 0.001 else rounded(p), (p,))


def mark_best(cells: Sequence[Cell], higher_is_better: bool, may_lead: Sequence[bool]) -> None:
    """Mark the best of those cells that may lead a column, and any that read the same once rounded."""
    entrants = [cell for cell, may in zip(cells, may_lead, strict=True) if may]
    scored = [(value, cell.text) for cell in entrants if isinstance(value := cell.values[0], float)]
    if len(scored) > 1:
        _, text = (max if higher_is_better else min)(scored)
        for cell in entrants:
            cell.best = cell.text.partition(" ")[0] == text.partition(" ")[0]

"""How a method is drawn. Its place in the run decides, so it looks the same in every table and chart."""

from dataclasses import dataclass

from segmentation.results.scores import Contender

# Mid-tones, which read on a light page and a dark one. Dashes and markers tell them apart in grey.
_COLOURS = (
    "#2a78d6",
    "#e8710a",
    "#159a6f",
    "#c2479b",
    "#8666d4",
    "#a98700",
    "#12a0b8",
    "#d9463e",
    "#778396",
    "#a0673c",
)
_DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (2.5, 2.5), (8, 1.5), (4, 1, 1, 1, 1, 1))
_MARKERS = "os^DvPX<>"


@dataclass(frozen=True)
class Pen:
    colour: str
    dashes: tuple[float, ...]
    marker: str


def pen_of(method: Contender) -> Pen:
    place = method.position
    return Pen(_COLOURS[place % len(_COLOURS)], _DASHES[place % len(_DASHES)], _MARKERS[place % len(_MARKERS)])

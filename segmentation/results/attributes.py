"""What is known of cases besides their scores. Values are kept as texts, and act as numbers where they are numbers."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import ge, gt, le, lt
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from segmentation.errors import InputError

type Flags = NDArray[np.bool_]
type Indices = NDArray[np.intp]

MOST_CHOICES = 30
"""An attribute with more values than this, such as a patient's number, gets no menu."""

MOST_SINGLE_NUMBERS = 10
"""Numbers are divided into ranges where there are more distinct ones than this; fewer are grades or folds."""

SHARED_BY_RELATED_CASES = ("patient", "patient_id", "lesion_id", "lesion")

ITA_EDGES = (-math.inf, -30, 10, 28, 41, 55, math.inf)
ITA_BANDS = ("dark", "brown", "tan", "intermediate", "light", "very light")

_ORDERS = {"<": lt, "<=": le, ">": gt, ">=": ge}
_CONDITION = re.compile(r"(.*?)(<=|>=|!=|<|>|=)(.*)", re.DOTALL)
# A comma is a decimal one, unless it could as well separate thousands.
_NUMBER = re.compile(r"(?![-+]?[1-9]\d{0,2},\d{3}$)[-+]?(\d+([.,]\d+)?|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_CODE = re.compile(r"0\d|.*e|\d{16}", re.IGNORECASE)


def attribute_key(name: str) -> str:
    """Return the form in which an attribute's name is stored: `Lesion ID` is `lesion_id`."""
    key = re.sub(r"[\W_]+", "_", name.casefold()).strip("_")
    return f"_{key}" if re.fullmatch(r"[\d_]*", key) else key  # In a JSON path, a number would be a list's index.


def is_identifier(key: str) -> bool:
    return key in SHARED_BY_RELATED_CASES or key.rpartition("_")[2] == "id"


def number_in(text: str) -> float:
    """Return the number that a text is, or NaN."""
    text = text.strip().replace("−", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan


def _identity(text: str) -> float | str:
    """`55` is `55.0` and `Nevus` is `nevus`, but the codes `007` and `7` differ."""
    number = number_in(text)
    return text.strip().casefold() if math.isnan(number) or _CODE.match(text) else number


class Range(NamedTuple):
    """The numbers from `low` up to, but without, `high`."""

    low: float
    high: float

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Read `28..41`, `..28` or `41..`."""
        low, dots, high = text.partition("..")
        ends = number_in(low) if low else -math.inf, number_in(high) if high else math.inf
        return cls(*ends) if dots and (low or high) and ends[0] < ends[1] else None

    def __str__(self) -> str:
        return "..".join(f"{end:.12g}" if math.isfinite(end) else "" for end in self)

    def holds(self, values: NDArray[np.float64]) -> Flags:
        return (self.low <= values) & (values < self.high)

    def in_words(self, key: str = "", unit: str = "") -> str:
        low, high = (f"{end:.12g}".replace("-", "−") for end in self)
        if math.isinf(self.high):
            words = f"{low}{unit} or more" if math.isfinite(self.low) else "at any value"
        else:
            words = f"{low} to {high}{unit}" if math.isfinite(self.low) else f"under {high}{unit}"
        band = dict(zip(pairwise(ITA_EDGES), ITA_BANDS, strict=True)).get(self) if key == "ita" else None
        return f"{words} ({band})" if band else words


class Condition(NamedTuple):
    attribute: str
    value: str
    operator: str = "="

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (parts := _CONDITION.fullmatch(text)):
            raise InputError(f"The filter {text!r} is not of the form attribute=value, or attribute<number.")
        attribute, operator, value = parts.groups()
        if operator in _ORDERS and math.isnan(number_in(value)):
            raise InputError(f"The filter {text!r} compares with {value!r}, which is not a number.")
        return cls(attribute_key(attribute), value, operator)

    def __str__(self) -> str:
        return f"{self.attribute}{self.operator}{self.value}"

    @property
    def value_in_words(self) -> str:
        span = Range.parse(self.value)
        return span.in_words(self.attribute) if span else self.value or "none"

    def holds(self, texts: Sequence[str]) -> Flags:
        """Say which values pass. What is no number is neither less nor more than one."""
        if self.operator in _ORDERS:
            return np.asarray(_ORDERS[self.operator](_numbers(texts), number_in(self.value)))
        wanted = _identity(self.value)
        equal = np.array([_identity(text) == wanted for text in texts], dtype=bool)
        if span := Range.parse(self.value):
            equal |= span.holds(_numbers(texts))
        return equal if self.operator == "=" else ~equal


def _numbers(texts: Sequence[str]) -> NDArray[np.float64]:
    return np.array(list(map(number_in, texts)), dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Attribute:
    """The distinct `values`, numbers first and the empty text last, and each case's place among them."""

    values: list[str]
    codes: Indices

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        texts = list(texts)
        identities = {text: _identity(text) for text in sorted(set(texts), reverse=True)}
        spellings = {identity: text for text, identity in identities.items()}
        order = sorted(spellings, key=lambda each: (isinstance(each, str), each == "", each))
        places = {identity: place for place, identity in enumerate(order)}
        return cls([spellings[each] for each in order], np.array([places[identities[t]] for t in texts], np.intp))

    def cells(self, key: str) -> list[str | float | None]:
        """Each case's value for a spreadsheet, in which a quantity is a number and a code stays text."""

        def cell(text: str) -> str | float | None:
            if isinstance(number := _identity(text), str) or is_identifier(key):
                return text or None
            return int(number) if number.is_integer() else number

        cells = list(map(cell, self.values))
        return [cells[code] for code in self.codes.tolist()]

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        """Each case's value as a number, or NaN."""
        return _numbers(self.values)[self.codes]


def ranges_of(key: str, numbers: NDArray[np.float64]) -> list[Range]:
    """Divide an attribute's numbers at round figures near their quartiles. Return nothing if it is no quantity."""
    known = numbers[np.isfinite(numbers)]
    if key == "ita" and len(known):
        return [Range(*ends) for ends in pairwise(ITA_EDGES)]
    if is_identifier(key) or len(np.unique(known)) <= MOST_SINGLE_NUMBERS:
        return []
    quartiles = np.quantile(known, [0.25, 0.5, 0.75])
    spread = np.ptp(quartiles) or np.ptp(known)
    digits = -math.floor(math.log10(spread / 3))
    edges = sorted({round(each, digits) + 0.0 for each in quartiles.tolist()})
    return [Range(*ends) for ends in pairwise([-math.inf, *edges, math.inf])]

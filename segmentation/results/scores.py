"""Scores as arrays, from which every table, chart and test is made."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from segmentation.errors import InputError
from segmentation.metrics.overlap import Counts
from segmentation.metrics.table import METRICS
from segmentation.results.attributes import Attribute, Flags, Indices
from segmentation.statistics.summaries import Values, in_summary_unit

FIXED_COUNTS = tuple(f"{name}_fixed" for name in Counts._fields)
MEASURED = (*METRICS, *Counts._fields, *FIXED_COUNTS, "diagonal", "rescaled")
"""What `measure` returns."""


@dataclass(frozen=True)
class Contender:
    """What a table gives one line: a method, or all the replicates of one. They are `rows` in the arrays."""

    name: str
    label: str
    position: int
    rows: tuple[int, ...]
    ids: tuple[int, ...]
    """What links call each row."""
    replicates: tuple[str, ...] = ("",)
    configurations: tuple[Any, ...] = ()
    """Whatever else the table's maker keeps of each row."""

    @classmethod
    def listed(cls, methods: Mapping[str, Mapping[int, str]]) -> tuple[Self, ...]:
        """Make contenders of each name's rows, given with their replicates."""
        return tuple(
            cls(name, name, position, tuple(rows), tuple(rows), tuple(rows.values()))
            for position, (name, rows) in enumerate(methods.items())
        )

    @property
    def pk(self) -> int:
        return self.ids[0]

    @property
    def row_names(self) -> list[str]:
        """What files call each row."""
        return [f"{self.name} ({replicate})" if replicate else self.name for replicate in self.replicates]

    def pick[T: np.generic](self, array: NDArray[T], cases: Indices) -> NDArray[T]:
        """Return its replicates × `cases` of an array."""
        return np.stack([array[row].take(cases) for row in self.rows])


@dataclass(frozen=True, eq=False)
class Scores:
    """A table by columns. `stored` may fetch each when it is first asked for, and holds:

    each of `MEASURED`                  rows × cases against independent references, NaN without a score
    lesion_size                         for each case, a percentage of the image
    corrected:KEY                       the same against the corrected references, of the cases that have one
    seconds, confidence                 rows × cases
    failed, empty, missing, fitted      rows × cases of flags. What is missing is stored as an empty mask's score
    scored                              rows × cases: there is a score, be it a missing mask's
    errors                              row, case and text of each failure
    corrected, derived                  for each case: its reference began as a method's output, and it has an
                                        independent one too, or it has none
    sources                             the method that each case's reference began as
    attributes, values:KEY, codes:KEY   the attributes' keys, and the two parts of each
    names, count                        each case's name, and how many there are
    """

    contenders: tuple[Contender, ...]
    stored: Mapping[str, Any]
    missing_as_empty: bool = False
    as_corrected: bool = False
    hides: Callable[[str], bool] | None = None
    """Says which attributes this reader may not see. They still decide which cases are resampled together."""
    _made: dict[object, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return int(self.stored["count"])

    def viewed(self, *, missing_as_empty: bool = False, as_corrected: bool = False) -> Self:
        """Return the table under the challenge's rule for missing masks, or against corrected references."""
        return replace(self, missing_as_empty=missing_as_empty, as_corrected=as_corrected)

    def contender(self, pk: str) -> Contender:
        for contender in self.contenders:
            if str(contender.pk) == pk:
                return contender
        raise InputError(f"This run has no method number {pk!r}.")

    def column(self, key: str) -> Values:
        """Return rows × cases of something measured, as this view counts it."""
        if key not in self._made:
            values = self.stored[key]
            if key in MEASURED and self.as_corrected and self.corrected.any():
                values = values.copy()
                values[:, self.corrected] = self.stored[f"corrected:{key}"]
            self._made[key] = np.where(self._unscored, np.nan, values) if self._unscored.any() else values
        return cast(Values, self._made[key])

    @cached_property
    def _unscored(self) -> Flags:
        """The predictions that are missing, or under the challenge's rule, those that are another fold's to make."""
        if not self.missing_as_empty:
            return self.missing
        elsewhere = np.zeros_like(self.missing)
        for rows in (list(each.rows) for each in self.contenders if self.is_folded(each)):
            elsewhere[rows] = self.missing[rows] & ~self.missing[rows].all(axis=0)
        return elsewhere

    def is_folded(self, contender: Contender) -> bool:
        """Whether its replicates share the cases out among them, as the folds of a cross-validation do."""
        return len(contender.rows) > 1 and bool((~self.missing[list(contender.rows)]).sum(axis=0).max(initial=0) <= 1)

    def by_replicate(self, contender: Contender, metric: str, cases: Indices) -> Values:
        """Return replicates × cases of a metric, in the unit of summaries."""
        keys = (metric, "diagonal") if METRICS[metric].unit == "pixels" else (metric,)
        return in_summary_unit({key: contender.pick(self.column(key), cases) for key in keys}, metric)

    def values(self, contender: Contender, metric: str, cases: Indices) -> Values:
        """Return a metric for each case, averaged over the replicates that have a score."""
        values = self.by_replicate(contender, metric, cases)
        if len(values) == 1:
            return cast(Values, values[0])
        present = ~contender.pick(self._absent, cases)
        with np.errstate(invalid="ignore"):
            return np.asarray(values.sum(axis=0, where=present) / present.sum(axis=0))

    def absent(self, contender: Contender, cases: Indices) -> Flags:
        """Say which cases it has no score for, because its mask is missing or damaged."""
        return np.asarray(contender.pick(self._absent, cases).all(axis=0))

    def missing_count(self, contender: Contender, cases: Indices) -> int:
        missing = contender.pick(self.missing, cases)
        return int(missing.all(axis=0).sum() if self.is_folded(contender) else missing.sum())

    def was_fitted(self, contender: Contender, cases: Indices) -> bool:
        return bool(contender.pick(self.fitted, cases).any())

    @cached_property
    def _absent(self) -> Flags:
        return np.asarray(self._unscored | ~self.stored["scored"])

    @cached_property
    def scored(self) -> Flags:
        """Which cases have a reference that could be read."""
        return np.asarray(self.stored["scored"].any(axis=0))

    @property
    def failed(self) -> Flags:
        return cast(Flags, self.stored["failed"])

    @property
    def empty(self) -> Flags:
        return cast(Flags, self.stored["empty"])

    @property
    def missing(self) -> Flags:
        return cast(Flags, self.stored["missing"])

    @property
    def fitted(self) -> Flags:
        return cast(Flags, self.stored["fitted"])

    @property
    def corrected(self) -> Flags:
        return cast(Flags, self.stored["corrected"])

    @property
    def derived(self) -> Flags:
        return cast(Flags, self.stored["derived"])

    @property
    def sources(self) -> list[str]:
        return cast(list[str], self.stored["sources"])

    @cached_property
    def errors(self) -> dict[tuple[int, int], str]:
        return {(row, case): text for row, case, text in self.stored["errors"]}

    @cached_property
    def lesion_sizes(self) -> Values:
        """Each reference's area, as a percentage of its image."""
        sizes = cast(Values, self.stored["lesion_size"].copy())
        if self.as_corrected and self.corrected.any():
            sizes[self.corrected] = self.stored["corrected:lesion_size"]
        return sizes

    @property
    def attribute_names(self) -> list[str]:
        return [key for key in self.stored["attributes"] if not (self.hides and self.hides(key))]

    def attribute(self, key: str) -> Attribute:
        """Return an attribute. Where a case lacks it, its value is the empty text."""
        if key not in self.stored["attributes"]:
            return Attribute([""], np.zeros(len(self), np.intp))
        made = Attribute(self.stored[f"values:{key}"], self.stored[f"codes:{key}"])
        return cast(Attribute, self._made.setdefault(("attribute", key), made))

    @cached_property
    def names(self) -> list[str]:
        return cast(list[str], self.stored["names"])

    @cached_property
    def tags(self) -> dict[str, Flags]:
        """Which cases have each tag."""
        return {}

    def mentioning(self, text: str) -> Flags:
        """Say which cases a search finds."""
        return np.array([text.casefold() in name.casefold() for name in self.names], dtype=bool)

    def remember[T](self, kind: type[T], compute: Callable[[], T], *identity: object) -> T:
        """Compute something of this table only once."""
        if (key := repr(identity)) not in self._made:
            self._made[key] = compute()
        return cast(T, self._made[key])


def attribute_columns(cases: Sequence[Mapping[str, object]]) -> dict[str, Any]:
    """Turn each case's attributes into the columns of `Scores`."""
    keys = sorted(set().union(*cases))
    columns: dict[str, Any] = {"attributes": keys}
    for key in keys:
        attribute = Attribute.of(str(case.get(key, "")) for case in cases)
        columns |= {f"values:{key}": attribute.values, f"codes:{key}": attribute.codes}
    return columns


def measured_columns(measured: Values, prefix: str = "") -> dict[str, Values]:
    """Turn rows × cases × `MEASURED` into the columns of `Scores`."""
    columns = dict(zip(MEASURED, np.ascontiguousarray(np.moveaxis(measured, -1, 0)), strict=True))
    tp, fp, fn, tn = (columns[name] for name in Counts._fields)
    columns["lesion_size"] = np.fmax.reduce(100 * (tp + fn) / (tp + fp + fn + tn), axis=0)
    return {prefix + key: column for key, column in columns.items()}

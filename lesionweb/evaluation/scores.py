"""A run's scores as arrays, loaded once for every table, chart and test that is made from them."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache

import numpy as np
from django.db.models import TextField
from django.db.models.functions import Cast
from numpy.typing import NDArray
from pydantic_core import from_json

from lesionweb.evaluation.models import Configuration, Run
from segmentation.errors import InputError
from segmentation.metrics.overlap import Counts
from segmentation.metrics.table import METRICS
from segmentation.statistics.summaries import Values, in_summary_unit

type Flags = NDArray[np.bool_]
type Indices = NDArray[np.intp]

FIXED_COUNTS = tuple(f"{name}_fixed" for name in Counts._fields)
_STORED = (*METRICS, *Counts._fields, *FIXED_COUNTS, "diagonal", "rescaled")


@dataclass(frozen=True)
class Contender:
    """What a table gives one row: a configuration, or all the replicates of one upload."""

    label: str
    position: int
    configurations: tuple[Configuration, ...]
    rows: tuple[int, ...]

    @property
    def pk(self) -> int:
        return self.configurations[0].pk

    def cells(self, cases: Indices) -> tuple[Indices, Indices]:
        """Index its replicates × `cases` in the arrays of `RunScores`."""
        return np.array(self.rows)[:, None], cases


@dataclass(frozen=True, eq=False)
class RunScores:
    """The finished cases of a run. Arrays are configurations × cases, or have one entry for each case."""

    key: str
    contenders: tuple[Contender, ...]
    run_case_ids: Indices
    case_ids: Indices
    attributes: list[dict[str, str]]
    derived_from: list[str]
    columns: dict[str, Values]
    """What `measure` returned, with `seconds` and `confidence`."""
    errors: dict[tuple[int, int], str]
    failed: Flags
    empty: Flags
    fitted: Flags
    _coded: dict[str, tuple[list[str], Indices]] = field(default_factory=dict)

    def contender(self, pk: str) -> Contender:
        for contender in self.contenders:
            if str(contender.pk) == pk:
                return contender
        raise InputError(f"This run has no method number {pk!r}.")

    def by_replicate(self, contender: Contender, metric: str, cases: Indices) -> Values:
        """Return replicates × cases of a metric, in the unit of summaries."""
        cells = contender.cells(cases)
        return in_summary_unit({key: self.columns[key][cells] for key in (metric, "diagonal")}, metric)

    def values(self, contender: Contender, metric: str, cases: Indices) -> Values:
        """Return a metric for each case, averaged over replicates."""
        return np.asarray(self.by_replicate(contender, metric, cases).mean(axis=0))

    @cached_property
    def scored(self) -> Flags:
        """Which cases have a reference that could be read."""
        return np.asarray(~np.isnan(self.columns["jaccard"]).any(axis=0))

    @cached_property
    def derived(self) -> Flags:
        """Which references began as a method's output."""
        return np.array([bool(method) for method in self.derived_from], dtype=bool)

    def was_fitted(self, contender: Contender, cases: Indices) -> bool:
        return bool(self.fitted[contender.cells(cases)].any())

    @cached_property
    def lesion_sizes(self) -> Values:
        """Each reference's area, as a percentage of its image."""
        tp, fp, fn, tn = (self.columns[name][0] for name in Counts._fields)
        return np.asarray(100 * (tp + fn) / (tp + fp + fn + tn))

    @cached_property
    def attribute_names(self) -> list[str]:
        return sorted(set().union(*self.attributes))

    def attribute(self, name: str) -> tuple[list[str], Indices]:
        """Return an attribute's values, sorted, and each case's place among them. Letter case is ignored."""
        if name not in self._coded:
            texts = [str(each.get(name, "")) for each in self.attributes]
            spellings = {text.lower(): text for text in sorted(set(texts))}
            places = {key: place for place, key in enumerate(sorted(spellings, key=_numbers_first))}
            codes = np.array([places[text.lower()] for text in texts], dtype=np.intp)
            self._coded[name] = [spellings[key] for key in places], codes
        return self._coded[name]


def _numbers_first(text: str) -> tuple[int, float, str]:
    return (0, float(text), text) if text.replace(".", "", 1).isdecimal() else (1 if text else 2, 0, text)


def scores_of(run: Run) -> RunScores:
    return _load(run, run.cache_key)


@lru_cache(maxsize=4)
def _load(run: Run, key: str) -> RunScores:
    # JSON is fetched as text and parsed here, several times faster than its field would.
    finished, parse_once = run.cases.filter(done=True).order_by("pk"), cache(from_json)
    cases = list(finished.values_list("pk", "case", Cast("attributes", TextField()), "reference__derived_from"))
    column_of = {case[0]: column for column, case in enumerate(cases)}
    row_of = {configuration.pk: row for row, configuration in enumerate(run.configurations)}
    shape = len(row_of), len(cases)
    stored, extras = np.full((*shape, len(_STORED)), np.nan), np.full((*shape, 4), np.nan)
    errors = {}
    results = run.results.values_list(
        "run_case",
        "configuration",
        "error",
        Cast("score__values", TextField()),
        "prediction__area",
        "fitted",
        "prediction__seconds",
        "prediction__confidence",
    )
    for run_case, configuration, error, values, *extra in results.iterator():
        if run_case in column_of:  # Else it finished between the two queries.
            cell = row_of[configuration], column_of[run_case]
            extras[cell] = extra
            if values:
                stored[cell] = tuple(map(from_json(values).get, _STORED))  # An older run lacks a newer metric.
            if error:
                errors[cell] = error
    area, fitted, seconds, confidence = np.moveaxis(extras, -1, 0)
    return RunScores(
        key=key,
        contenders=_contenders(run.configurations),
        run_case_ids=np.array([case[0] for case in cases], dtype=np.intp),
        case_ids=np.array([case[1] for case in cases], dtype=np.intp),
        attributes=[parse_once(case[2]) for case in cases],
        derived_from=[case[3] or "" for case in cases],
        columns=dict(zip(_STORED, np.moveaxis(stored, -1, 0), strict=True), seconds=seconds, confidence=confidence),
        errors=errors,
        failed=np.isnan(area),
        empty=area == 0,
        fitted=fitted == 1,
    )


def _contenders(configurations: list[Configuration]) -> tuple[Contender, ...]:
    grouped: dict[object, list[int]] = {}
    for row, each in enumerate(configurations):
        grouped.setdefault((each.name, each.version) if each.uploaded else each.pk, []).append(row)
    uses = Counter(configurations[rows[0]].label for rows in grouped.values())
    contenders = []
    for position, rows in enumerate(grouped.values()):
        label = configurations[rows[0]].label
        label = label if uses[label] == 1 else f"{label} #{position + 1}"
        contenders.append(Contender(label, position, tuple(configurations[row] for row in rows), tuple(rows)))
    return tuple(contenders)

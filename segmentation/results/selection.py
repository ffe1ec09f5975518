"""Choose cases, order them and divide them into groups. Pages, commands, the API and reports all do it here.

A pick chooses by the scores, as a click on a chart does. It is terms joined by commas, all of which must hold:

    cohort:KEY                      the cases of one table
    score:METHOD:METRIC:LOW:HIGH    LOW ≤ value < HIGH, in the unit of summaries
    size:LOW:HIGH                   the same for the lesion's share of the image, in per cent
    beats:A:B:METRIC                A scores better than B, the widest margin first
    fail:METHOD:METHOD:…            each has a Jaccard below the cut-off, the worst first
    failed:METHOD, empty:METHOD     it gave no mask, or an empty one
    missing:METHOD                  it has no prediction
    rule:empty                      the other terms count a missing prediction as empty
"""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self
from urllib.parse import urlencode

import numpy as np

from segmentation.errors import InputError
from segmentation.metrics.table import JACCARD_CUT_OFF, METRICS
from segmentation.results.attributes import MOST_CHOICES, Condition, Flags, Indices, Range, attribute_key, ranges_of
from segmentation.results.cohorts import cohorts_of
from segmentation.results.scores import Scores
from segmentation.statistics.summaries import TIE, Values

SORTS = {**{key: metric.label for key, metric in METRICS.items()}, "confidence": "Confidence"}
SHOWS = {"failed": "A method failed", "missing": "A prediction is missing", "derived": "Reference came from a method"}

# Ways to divide cases that are no attribute. Attributes' keys hold no space.
LESION_SIZE = "lesion size"
EACH_TAG = "each tag"

SIZE_EDGES = (0, 5, 15, 40, math.inf)
MISSING_AS_EMPTY = "rule:empty"


class Subset(NamedTuple):
    """Some cases of a table, and the selection that finds them again, if there is one."""

    heading: str
    cases: Indices
    selection: Selection | None

    def link(self, *terms: str) -> str:
        """Return the query that opens these cases, narrowed by `terms`, in the gallery."""
        return "" if self.selection is None else self.selection.picking(*terms).query


@dataclass(frozen=True)
class Selection:
    """Values that one attribute is to equal are alternatives; everything else must hold together.

    Without `sort`, cases come in the order of `pick`, or else of the table.
    """

    where: Sequence[Condition] = ()
    search: str = ""
    tag: str = ""
    pick: str = ""
    show: str = ""
    sort: str = ""
    sort_by: str = ""
    """The id of the row whose values are sorted; by default the first."""
    best_first: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "where", tuple(Condition(attribute_key(key), *rest) for key, *rest in self.where))
        if any("\0" in text for text in (*map(str, self.where), self.search, self.tag)):
            raise InputError("A filter cannot hold a null character.")
        for name, value, choices in (("sort", self.sort, SORTS), ("show", self.show, SHOWS)):
            if value and value not in choices:
                raise InputError(f"The gallery has no {name}={value}. Choose from: {', '.join(choices)}.")

    def __bool__(self) -> bool:
        return bool(self.where or self.search or self.tag or self.pick or self.show)

    def __str__(self) -> str:
        parts = []
        for key, conditions in self.by_attribute.items():
            if equal := [each.value_in_words for each in conditions if each.operator == "="]:
                parts.append(f"{key} = {' or '.join(equal)}")
            parts += [f"{key} {each.operator} {each.value_in_words}" for each in conditions if each.operator != "="]
        parts += [f"name or notes contain {self.search}"] * bool(self.search) + [f"tagged {self.tag}"] * bool(self.tag)
        return ", ".join(parts) or "all cases"

    @property
    def query(self) -> str:
        """The selection as a URL's query, without the question mark."""
        pairs = [*(("where", str(each)) for each in self.where), ("q", self.search), ("tag", self.tag)]
        pairs += [("pick", self.pick), ("show", self.show), ("sort", self.sort), ("by", self.sort_by)]
        return urlencode([pair for pair in [*pairs, ("order", "best" * self.best_first)] if pair[1]], safe=":,")

    @property
    def blind_to_scores(self) -> Self:
        """The part that a table or a verdict may be of."""
        return type(self)(self.where, self.search, self.tag)

    @property
    def metric(self) -> str:
        """The metric that it sorts by, or that the pick names."""
        named = (self.sort, *self.pick.replace(",", ":").split(":"))
        return next((key for key in named if key in METRICS), "jaccard")

    @property
    def by_attribute(self) -> dict[str, list[Condition]]:
        grouped = defaultdict(list)
        for each in self.where:
            grouped[each.attribute].append(each)
        return grouped

    def admits(self, key: str, values: Sequence[str]) -> Flags:
        """Say which of an attribute's values pass."""
        conditions = self.by_attribute[key]
        alternatives = [each.holds(values) for each in conditions if each.operator == "="]
        passing = np.any(alternatives, axis=0) if alternatives else np.ones(len(values), bool)
        return np.asarray(np.all([passing, *(each.holds(values) for each in conditions if each.operator != "=")], 0))

    def for_dataset(self, attributes: Collection[str]) -> Self:
        """Among several datasets, one without splits, such as PH2, is taken whole."""
        return self if "split" in attributes else replace(self, where=[c for c in self.where if c.attribute != "split"])

    def picking(self, *terms: str) -> Self:
        return replace(self, pick=",".join(filter(None, (self.pick, *terms))))

    def cases(self, scores: Scores) -> Indices:
        """Return the chosen cases' places in the table, in order."""
        return self.choose(scores)[0]

    def choose(self, scores: Scores) -> tuple[Indices, str]:
        """Return the chosen cases' places in order, and the pick in words."""
        rows = {str(pk): row for each in scores.contenders for pk, row in zip(each.ids, each.rows, strict=True)}
        if self.sort_by and self.sort_by not in rows:
            raise InputError(f"The gallery has no by={self.sort_by}. Choose from: {', '.join(rows)}.")
        kept = np.ones(len(scores), bool)
        for key in self.by_attribute:
            attribute = scores.attribute(key)
            kept &= self.admits(key, attribute.values)[attribute.codes]
        if self.search:
            kept &= scores.mentioning(self.search)
        if self.tag:
            kept &= scores.tags.get(self.tag.lower(), False)
        if self.show:
            kept &= (
                scores.derived | scores.corrected if self.show == "derived" else scores.stored[self.show].any(axis=0)
            )
        cases, words = _picked(scores, kept, self.pick) if self.pick else (np.flatnonzero(kept), "")
        if self.sort:
            cases = self._sorted(scores.viewed(as_corrected=True), rows.get(self.sort_by, 0), cases)
        return cases, words

    def _sorted(self, scores: Scores, row: int, cases: Indices) -> Indices:
        merit = scores.column(self.sort)[row, cases]
        if metric := METRICS.get(self.sort):
            merit = metric.sign * merit / (scores.column("diagonal")[row, cases] if metric.unit == "pixels" else 1)
        # A method that gave nothing did worst, though it has no precision or confidence; other gaps go last.
        merit = np.where((scores.failed | scores.empty)[row, cases] & np.isnan(merit), -np.inf, merit)
        order: Indices = np.argsort(-merit if self.best_first else merit, kind="stable")
        return cases[order]

    def divide(self, scores: Scores, cases: Indices, by: str) -> list[Subset]:
        """Divide `cases`, which this selection chose, by lesion size, by tag or by an attribute."""
        if by == LESION_SIZE:
            subsets = [
                Subset(
                    f"{describe_range(*ends, '%')} of the image",
                    cases[within(scores.lesion_sizes[cases], *ends)],
                    self.picking(term("size", *ends)),
                )
                for ends in pairwise(SIZE_EDGES)
            ]
        elif by == EACH_TAG:
            subsets = [
                Subset(tag, cases[flags[cases]], replace(self, tag=tag) if self.tag.lower() in ("", tag) else None)
                for tag, flags in scores.tags.items()
            ]
            tagged = np.any([np.zeros(len(scores), bool), *scores.tags.values()], axis=0)
            subsets.append(Subset("no tag", cases[~tagged[cases]], None))
        else:
            subsets = self._by_value(scores, cases, by)
        return [each for each in subsets if len(each.cases)]

    def _by_value(self, scores: Scores, cases: Indices, key: str) -> list[Subset]:
        """Numbers go in ranges, which are the same for every part of a table. The rarest texts are gathered."""
        attribute, subsets = scores.attribute(key), []
        for span in ranges_of(key, attribute.numbers):
            ends = (Condition(key, f"{end:.12g}", sign) for end, sign in zip(span, (">=", "<"), strict=True))
            where = (*self.where, *(each for each in ends if "inf" not in each.value))
            inside = span.holds(attribute.numbers[cases])
            subsets.append(Subset(span.in_words(key), cases[inside], replace(self, where=where)))
            cases = cases[~inside]
        codes = attribute.codes[cases]
        present, counts = np.unique(codes, return_counts=True)
        common = np.sort(present[np.argsort(-counts, kind="stable")[:MOST_CHOICES]])
        others = [each for each in self.where if each.attribute != key]
        for code in common:
            selection = replace(self, where=(*others, Condition(key, attribute.values[code])))
            subsets.append(Subset(attribute.values[code] or "not given", cases[codes == code], selection))
        return [*subsets, Subset(f"{len(present) - len(common):,} other values", cases[~np.isin(codes, common)], None)]


def term(*parts: object) -> str:
    return ":".join(map(str, parts))


def within(values: Values, low: float, high: float) -> Flags:
    return Range(low, high).holds(values)


def describe_range(low: float, high: float, unit: str = "") -> str:
    """Word a range of something that is never negative."""
    return Range(low if low > 0 else -math.inf, high).in_words(unit=unit)


def _picked(scores: Scores, kept: Flags, pick: str) -> tuple[Indices, str]:
    terms = pick.split(",")
    overlapping = any(each.startswith("cohort:") and each.endswith("t") for each in terms)
    scores = scores.viewed(missing_as_empty=MISSING_AS_EMPTY in terms, as_corrected=overlapping)
    cases, phrases = np.flatnonzero(kept & scores.scored), []
    for each in terms:
        try:
            cases, phrase = _narrow(scores, cases, each.split(":"))
        except (KeyError, ValueError) as error:
            raise InputError(f"The link asks for {each!r}, which is not a choice of this run's cases.") from error
        phrases.append(phrase)
    return cases, "; ".join(phrases)


def _narrow(scores: Scores, cases: Indices, parts: list[str]) -> tuple[Indices, str]:
    match parts:
        case ["rule", "empty"]:
            return cases, "missing counts as empty"
        case ["cohort", key]:
            cohort = {each.key: each for each in cohorts_of(scores, include_train_overlap=key.endswith("t"))}[key]
            return cases[np.isin(cases, cohort.cases)], cohort.label
        case ["score", pk, key, low, high]:
            method, metric = scores.contender(pk), METRICS[key]
            values = scores.values(method, key, cases)
            kept = within(values, float(low), float(high))
            phrase = f"{metric.summary_label} of {method.label} {describe_range(float(low), float(high))}"
            return cases[kept][np.argsort(metric.sign * values[kept], kind="stable")], phrase
        case ["size", low, high]:
            kept = within(scores.lesion_sizes[cases], float(low), float(high))
            return cases[kept], f"lesion {describe_range(float(low), float(high), '%')} of the image"
        case ["beats", first, second, key]:
            a, b, metric = scores.contender(first), scores.contender(second), METRICS[key]
            lead = metric.sign * (scores.values(a, key, cases) - scores.values(b, key, cases))
            phrase = f"where {a.label} beats {b.label} on {metric.label}, by most first"
            return cases[lead > TIE][np.argsort(-lead[lead > TIE], kind="stable")], phrase
        case ["fail", *pks]:
            best = np.fmax.reduce([scores.values(scores.contender(pk), "jaccard", cases) for pk in pks], axis=0)
            kept = best < JACCARD_CUT_OFF
            phrase = f"where all fail, with a Jaccard below {JACCARD_CUT_OFF}"
            order: Indices = np.argsort(best[kept], kind="stable")
            return cases[kept][order], phrase
        case ["failed" | "empty" | "missing" as kind, pk]:
            method = scores.contender(pk)
            flags = method.pick(scores.stored[kind], cases)
            kept = flags.all(axis=0) if kind == "missing" and scores.is_folded(method) else flags.any(axis=0)
            what = {"failed": "gave no mask", "empty": "gave an empty mask", "missing": "has no prediction"}[kind]
            return cases[kept], f"where {method.label} {what}"
    raise ValueError(parts)

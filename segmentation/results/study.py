"""A table of scores as the reader has chosen to see it: which cases, which methods and which metric."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from segmentation.errors import InputError
from segmentation.metrics.table import GROSS_ERROR, METRICS
from segmentation.results.attributes import (
    MOST_CHOICES,
    SHARED_BY_RELATED_CASES,
    Flags,
    Indices,
    attribute_key,
    is_identifier,
    ranges_of,
)
from segmentation.results.cohorts import Cohort, cohorts_of
from segmentation.results.scores import Contender, Scores
from segmentation.results.selection import EACH_TAG, LESION_SIZE, MISSING_AS_EMPTY, Selection, Subset, term
from segmentation.statistics.summaries import FEWEST_UNITS, SIGNIFICANCE_LEVEL, Values

if TYPE_CHECKING:
    from segmentation.statistics.comparison import Comparison
    from segmentation.statistics.subgroups import Gap

EACH_CASE = "each case"

_NO_ONE = {"", "-", "?", "na", "n/a", "nan", "none", "null", "unknown"}
"""What tables put for a patient or lesion that is not known."""


@dataclass(frozen=True)
class Options:
    case_filter: Selection = field(default_factory=Selection)
    metric: str = "jaccard"
    methods: tuple[str, ...] = ()
    """Contenders' ids; none means all."""
    cohort: str = ""
    by: str = ""
    """What tables are broken down by."""
    group: str = ""
    """What is resampled as a whole; by default the cases that share a patient or a lesion."""
    include_train_overlap: bool = False
    """Count cases that a method was fitted on, and references that began as its output, like any other."""
    missing_as_empty: bool = False
    """The ISIC challenge's rule. Otherwise a missing prediction has no score."""
    gross_error: float = GROSS_ERROR
    a: str = ""
    b: str = ""

    def __post_init__(self) -> None:
        if self.metric not in METRICS:
            raise InputError(f"There is no metric {self.metric!r}. Choose from: {', '.join(METRICS)}.")
        if not 0 <= self.gross_error <= 1:
            raise InputError("The limit of a gross error is a Hammoude distance, from 0 to 1.")


class WeakSpot(NamedTuple):
    """A group on which a method does worse than on the other cases, by more than chance explains."""

    method: Contender
    by: str
    subset: Subset
    gap: Gap


class Study:
    def __init__(self, scores: Scores, options: Options) -> None:
        self.options, self.metric = options, METRICS[options.metric]
        self.scores = scores.viewed(
            missing_as_empty=options.missing_as_empty, as_corrected=options.include_train_overlap
        )
        chosen = {self.scores.contender(pk).pk for pk in options.methods}
        self.methods = [each for each in scores.contenders if each.pk in chosen or not chosen]

    @cached_property
    def cases(self) -> Indices:
        """Every case in view, with or without a reference."""
        return self.options.case_filter.blind_to_scores.cases(self.scores)

    @property
    def names(self) -> list[str]:
        return self.scores.names

    @cached_property
    def unscored_count(self) -> int:
        return int(np.sum(~self.scores.scored[self.cases]))

    @cached_property
    def cohorts(self) -> list[Cohort]:
        everything = cohorts_of(self.scores, include_train_overlap=self.options.include_train_overlap)
        narrowed = (replace(each, cases=each.cases[np.isin(each.cases, self.cases)]) for each in everything)
        return [each for each in narrowed if len(each.cases)]

    @property
    def cohort(self) -> Cohort:
        """The cohort that the reader chose, or else the fairest."""
        if not self.cohorts:
            raise InputError("No case in view has a reference, so there is nothing to score against.")
        return next((each for each in self.cohorts if each.key == self.options.cohort), self.cohorts[0])

    def titled(self, dataset: str) -> str:
        """Return a dataset's name with the split of `cohort`, unless the name says that already."""
        splits = self.scores.attribute("split")
        split = splits.values[splits.codes[self.cohort.cases[0]]]
        return dataset if split.casefold() in dataset.casefold().split() else f"{dataset} {split}".strip()

    def withheld(self, cohort: Cohort) -> str:
        """Say why these cases allow no verdict, if a method was fitted on them or helped to draw their references."""
        if cohort.derived:
            return "No verdict is given on references that began as a method's output."
        if cohort.fitted and any(self.scores.was_fitted(method, cohort.cases) for method in self.methods):
            return "No verdict is given on cases that a method was trained or tuned on."
        return ""

    def caveats(self, cohort: Cohort) -> list[str]:
        """What is known of these cases from outside the table, and must be said with any verdict on them."""
        return []

    def may_lead(self, cohort: Cohort, cases: Indices) -> list[bool]:
        """Say which methods may be marked as the best on some cases: those that have them all, if they are enough."""
        fair = not self.withheld(cohort) and np.count_nonzero(np.bincount(self.units[cases])) >= FEWEST_UNITS
        return [bool(fair) and not self.scores.absent(method, cohort.cases).any() for method in self.methods]

    def values(self, method: Contender, cohort: Cohort) -> Values:
        return self.scores.values(method, self.metric.key, cohort.cases)

    def table(self, cohort: Cohort, metric: str = "") -> tuple[Values, Flags]:
        """Return methods × cases of a metric, and where a method has no score at all."""
        values = [self.scores.values(method, metric or self.metric.key, cohort.cases) for method in self.methods]
        return np.array(values), np.array([self.scores.absent(method, cohort.cases) for method in self.methods])

    def ranked(self, cohort: Cohort) -> list[Contender]:
        """The methods, best mean first, and those that lack a case last."""
        values, absent = self.table(cohort)
        means = np.nansum(values, axis=1) / np.maximum(1, (~np.isnan(values)).sum(axis=1))
        return [self.methods[at] for at in np.lexsort((-self.metric.sign * means, absent.any(axis=1)))]

    def rivals(self, cohort: Cohort) -> tuple[Contender, Contender]:
        """The two methods that are set against each other case by case; by default the best two."""
        ranked = self.ranked(cohort)
        a = next((each for each in ranked if str(each.pk) == self.options.a), ranked[0])
        others = [each for each in ranked if each is not a] or [a]
        return a, next((each for each in others if str(each.pk) == self.options.b), others[0])

    @property
    def default_breakdown(self) -> str:
        return "diagnosis" if "diagnosis" in self.scores.attribute_names else LESION_SIZE

    @cached_property
    def breakdown(self) -> str:
        known, key = self.scores.attribute_names, attribute_key(self.options.by)
        if not self.options.by:
            return self.default_breakdown
        if self.options.by in (LESION_SIZE, EACH_TAG):
            return self.options.by
        others = {"lesion_size": LESION_SIZE, "tag": EACH_TAG, "tags": EACH_TAG}
        return others[key] if key in others and key not in known else self._attribute(self.options.by)

    def whole(self, cohort: Cohort) -> Subset:
        terms = term("cohort", cohort.key), MISSING_AS_EMPTY * self.options.missing_as_empty
        return Subset("", cohort.cases, self.options.case_filter.blind_to_scores.picking(*terms))

    def subsets(self, cohort: Cohort, by: str) -> list[Subset]:
        selection = self.whole(cohort).selection
        assert selection is not None
        return selection.divide(self.scores, cohort.cases, by)

    def folds(self, cohort: Cohort) -> list[Subset]:
        """The cases that each fold of a cross-validation held out, if the attribute `fold` says."""
        folds, whole = self.scores.attribute("fold"), self.whole(cohort)
        codes = folds.codes[cohort.cases]
        named = ((text.lower().removeprefix("fold").strip(" _-"), code) for code, text in enumerate(folds.values))
        return [Subset(name, whole.cases[codes == code], None) for name, code in named if name and code in codes]

    @cached_property
    def any_missing(self) -> bool:
        return any(self.scores.missing_count(method, self.cases) for method in self.methods)

    @cached_property
    def grouping(self) -> list[str]:
        """The attributes by which cases are resampled together."""
        if self.options.group:
            return [] if self.options.group == EACH_CASE else [self._attribute(self.options.group)]
        return [key for key in SHARED_BY_RELATED_CASES if key in self.scores.stored["attributes"]]

    @cached_property
    def units(self) -> Indices:
        """Number the independent units. Cases that share any value of `grouping`, even through others, are one."""
        count = len(self.scores)
        if not self.grouping:
            return np.arange(count)
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        links = []
        for attribute in map(self.scores.attribute, self.grouping):
            known = np.array([value.strip().casefold() not in _NO_ONE for value in attribute.values], dtype=bool)
            cases, representatives = np.flatnonzero(known[attribute.codes]), np.zeros(len(known), np.intp)
            representatives[attribute.codes[cases]] = cases
            links.append([cases, representatives[attribute.codes[cases]]])
        first, second = np.hstack(links)
        graph = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
        return np.asarray(connected_components(graph, directed=False)[1], np.intp)

    def comparison(self, cohort: Cohort) -> Comparison:
        from segmentation.statistics.comparison import Comparison, compare

        def compute() -> Comparison:
            (values, absent), groups = self.table(cohort), self.units[cohort.cases]
            return compare(values, higher_is_better=self.metric.higher_is_better, groups=groups, absent=absent)

        return self.remember(Comparison, compute, cohort, "comparison")

    def gaps(self, cohort: Cohort, subsets: Sequence[Subset], *, intervals: bool) -> list[list[Gap]]:
        """Set each subset against the rest of the cohort, for each method. Tests are corrected for their number."""
        from segmentation.statistics.subgroups import Gap, find_gaps

        def compute() -> list[list[Gap]]:
            members = [np.isin(cohort.cases, each.cases) for each in subsets]
            return find_gaps(self.table(cohort)[0], members, groups=self.units[cohort.cases], intervals=intervals)

        return self.remember(list[list[Gap]], compute, cohort, "gaps", intervals, [_digest(s.cases) for s in subsets])

    def weak_spots(self, cohort: Cohort) -> tuple[list[WeakSpot], int]:
        """Try every way to divide the cases. Return what stands out, the widest gap first, and how much was tried."""
        tried = [(by, subset) for by in self._divisions for subset in self.subsets(cohort, by)]
        gaps = self.gaps(cohort, [subset for _, subset in tried], intervals=False)
        found = [
            WeakSpot(method, by, subset, gap)
            for (by, subset), row in zip(tried, gaps, strict=True)
            for method, gap in zip(self.methods, row, strict=True)
            if gap.p_holm is not None
            and gap.p_holm < SIGNIFICANCE_LEVEL
            and self.metric.sign * (gap.difference or 0) < 0
        ]
        found.sort(key=lambda each: (each.method.position, -abs(each.gap.difference or 0)))
        return found, sum(gap.p is not None for row in gaps for gap in row)

    @cached_property
    def _divisions(self) -> list[str]:
        def divides(key: str) -> bool:
            attribute = self.scores.attribute(key)
            return len(attribute.values) <= MOST_CHOICES or bool(ranges_of(key, attribute.numbers))

        keys = (key for key in self.scores.attribute_names if not is_identifier(key))
        return [LESION_SIZE, *filter(divides, keys), EACH_TAG]

    def prepare(self) -> None:
        """Work out each statistic that a report needs, for a table that keeps them."""
        for cohort in self.cohorts:
            self.comparison(cohort)
            self.weak_spots(cohort)
            for by in dict.fromkeys([self.breakdown, LESION_SIZE]):
                self.gaps(cohort, self.subsets(cohort, by), intervals=True)

    def remember[T](self, kind: type[T], compute: Callable[[], T], cohort: Cohort, *what: object) -> T:
        """Compute something of these scores, cases, methods and metric only once."""
        view = self.metric.key, self.options.missing_as_empty, self.options.include_train_overlap, self.grouping
        return self.scores.remember(kind, compute, _digest(cohort.cases), [m.pk for m in self.methods], view, what)

    def _attribute(self, name: str) -> str:
        if attribute_key(name) not in self.scores.attribute_names:
            known = ", ".join(self.scores.attribute_names) or "none"
            raise InputError(f"This run's cases have no attribute {name!r}. They have: {known}.")
        return attribute_key(name)


def _digest(cases: Indices) -> str:
    return hashlib.sha256(cases.tobytes()).hexdigest()

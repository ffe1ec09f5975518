"""A run as the reader has chosen to see it: which cases, which methods and which metric."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, cast
from urllib.parse import urlencode

import numpy as np
from django.core.cache import cache

from lesionweb.datasets.filters import MOST_CHOICES, CaseFilter, attribute_key
from lesionweb.evaluation.cohorts import Cohort, cohorts_of
from lesionweb.evaluation.models import Run
from lesionweb.evaluation.picks import describe_range, term, within
from lesionweb.evaluation.scores import Contender, Indices, scores_of
from lesionweb.reports.options import EACH_CASE, LESION_SIZE, Options
from segmentation.errors import InputError
from segmentation.metrics.table import METRICS
from segmentation.statistics.summaries import Values

if TYPE_CHECKING:
    from segmentation.statistics.comparison import Comparison


SIZE_BANDS = (0, 5, 15, 40, np.inf)
GROUPING_ATTRIBUTES = ("patient", "patient_id", "lesion_id", "lesion")


class Subset(NamedTuple):
    """Some cases of a cohort, and how the gallery is asked for them."""

    heading: str
    cases: Indices
    terms: tuple[str, ...]
    where: tuple[str, str] | None = None


class Study:
    def __init__(self, run: Run, options: Options) -> None:
        self.run, self.options = run, options
        self.scores = scores_of(run)
        self.metric = METRICS[options.metric]
        chosen = [self.scores.contender(pk) for pk in options.methods]
        self.methods = [each for each in self.scores.contenders if each in chosen or not chosen]

    @cached_property
    def cases(self) -> Indices:
        """Every case in view, with or without a reference."""
        case_filter = self.options.case_filter

        def find() -> Indices:
            matching = case_filter.apply(self.run.cases.all()).values_list("pk", flat=True)
            return np.flatnonzero(np.isin(self.scores.run_case_ids, list(matching)))

        if not case_filter:
            return np.arange(len(self.scores.case_ids))
        # Attributes are pinned with the run; notes and tags can change.
        return find() if case_filter.search or case_filter.tag else self._once(find, case_filter)

    @cached_property
    def names(self) -> list[str]:
        """The name of each of the run's cases. They can be edited, so they are not kept with the scores."""
        names = dict(self.run.cases.values_list("pk", "case__name"))
        return [names.get(pk, "") for pk in self.scores.run_case_ids.tolist()]

    @cached_property
    def unscored_count(self) -> int:
        return int(np.sum(~self.scores.scored[self.cases]))

    @cached_property
    def cohorts(self) -> list[Cohort]:
        everything = cohorts_of(self.scores, include_flattering=self.options.include_flattering)
        narrowed = (replace(each, cases=each.cases[np.isin(each.cases, self.cases)]) for each in everything)
        return [each for each in narrowed if len(each.cases)]

    @property
    def cohort(self) -> Cohort:
        """The cohort that the reader chose, or else the fairest."""
        if not self.cohorts:
            raise InputError("No case in view has a reference, so there is nothing to score against.")
        return next((each for each in self.cohorts if each.key == self.options.cohort), self.cohorts[0])

    def values(self, method: Contender, cohort: Cohort) -> Values:
        return self.scores.values(method, self.metric.key, cohort.cases)

    def ranked(self, cohort: Cohort) -> list[Contender]:
        """The methods, best mean first."""
        return sorted(self.methods, key=lambda method: -self.metric.sign * np.nansum(self.values(method, cohort)))

    def rivals(self, cohort: Cohort) -> tuple[Contender, Contender]:
        """The two methods that are set against each other case by case; by default the best two."""
        ranked = self.ranked(cohort)
        a = next((each for each in ranked if str(each.pk) == self.options.a), ranked[0])
        others = [each for each in ranked if each is not a] or [a]
        return a, next((each for each in others if str(each.pk) == self.options.b), others[0])

    @cached_property
    def breakdown(self) -> str:
        if not self.options.by:
            return "diagnosis" if "diagnosis" in self.scores.attribute_names else LESION_SIZE
        return LESION_SIZE if attribute_key(self.options.by) == "lesion_size" else self._attribute(self.options.by)

    def whole(self, cohort: Cohort) -> Subset:
        return Subset("", cohort.cases, (term("cohort", cohort.key),))

    def subsets(self, cohort: Cohort, by: str) -> list[Subset]:
        """Divide a cohort by lesion size or by an attribute, whose rarest values are gathered if it has very many."""
        _, cases, terms, _ = self.whole(cohort)
        if by == LESION_SIZE:
            subsets = [
                Subset(
                    f"{describe_range(*band, '%')} of the image",
                    cases[within(self.scores.lesion_sizes[cases], *band)],
                    (*terms, term("size", *band)),
                )
                for band in pairwise(SIZE_BANDS)
            ]
            return [each for each in subsets if len(each.cases)]
        texts, places = self.scores.attribute(by)
        places = places[cases]
        present, counts = np.unique(places, return_counts=True)
        common = np.sort(present[np.argsort(-counts, kind="stable")[:MOST_CHOICES]])
        subsets = [Subset(texts[at] or "not given", cases[places == at], terms, (by, texts[at])) for at in common]
        if rest := len(present) - len(common):
            subsets.append(Subset(f"{rest:,} other values", cases[~np.isin(places, common)], ()))
        return subsets

    def link(self, subset: Subset, *terms: str) -> str:
        """Return the query that opens `subset`, narrowed by `terms`, in the gallery."""
        if not subset.terms:
            return ""
        case_filter: CaseFilter = self.options.case_filter
        if subset.where:
            others = (pair for pair in case_filter.where if attribute_key(pair[0]) != subset.where[0])
            case_filter = replace(case_filter, where=(*others, subset.where))
        pick = urlencode({"pick": ",".join((*subset.terms, *terms))}, safe=":,")
        return "&".join(filter(None, [case_filter.query, pick]))

    def grouping(self, cohort: Cohort) -> tuple[str, Indices | None]:
        """Return the attribute by which cases are resampled, and each case's group. A case without it stands alone."""
        if self.options.group == EACH_CASE:
            return "", None
        asked = [self._attribute(self.options.group)] if self.options.group else []
        for name in asked or [name for name in GROUPING_ATTRIBUTES if name in self.scores.attribute_names]:
            texts, places = self.scores.attribute(name)
            places = places[cohort.cases]
            groups = np.where(np.array(texts, dtype=bool)[places], places, -1 - cohort.cases)
            if len(np.unique(groups)) < len(groups):
                return name, groups
        return "", None

    def comparison(self, cohort: Cohort) -> Comparison:
        def compute() -> Comparison:
            from segmentation.statistics.comparison import compare

            table = np.array([self.values(method, cohort) for method in self.methods])
            return compare(table, higher_is_better=self.metric.higher_is_better, groups=self.grouping(cohort)[1])

        return self.remember(compute, cohort, "comparison", self.options.group)

    def remember[T](self, compute: Callable[[], T], cohort: Cohort, *what: object) -> T:
        """Compute something of these scores, cases, methods and metric only once."""
        cases = hashlib.sha256(cohort.cases.tobytes()).digest()
        return self._once(compute, cases, [method.pk for method in self.methods], self.metric.key, what)

    def _once[T](self, compute: Callable[[], T], *identity: object) -> T:
        key = hashlib.sha256(repr((self.scores.key, identity)).encode()).hexdigest()
        return cast(T, cache.get_or_set(key, compute, None))

    def _attribute(self, name: str) -> str:
        if attribute_key(name) not in self.scores.attribute_names:
            known = ", ".join(self.scores.attribute_names) or "none"
            raise InputError(f"This run's cases have no attribute {name!r}. They have: {known}.")
        return attribute_key(name)

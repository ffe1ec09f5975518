"""Methods by datasets: the figures of a paper's main table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from segmentation.errors import InputError
from segmentation.metrics.table import METRICS, Metric
from segmentation.results.cohorts import Cohort
from segmentation.results.study import Study
from segmentation.statistics.summaries import Summary, summarise

if TYPE_CHECKING:
    from segmentation.statistics.comparison import Pair
    from segmentation.statistics.consensus import Consensus

SPREADS = ("sd", "interval")
DEFAULT_METRICS = ("jaccard", "dice")


@dataclass(frozen=True, eq=False)
class Source:
    """One dataset's cases. The same name means the same method in every source."""

    title: str
    study: Study
    cohort: Cohort

    @cached_property
    def places(self) -> dict[str, int]:
        """Each method's place in the study."""
        return {each.name: at for at, each in enumerate(self.study.methods)}


class Entry(NamedTuple):
    """One method's figures for one metric on one dataset."""

    summary: Summary
    interval: tuple[float, float] | None
    incomplete: bool
    may_lead: bool


type Key = tuple[Source, str, str]
"""A source, a metric's key and a method's name."""


class Overview:
    """`ours` names the method that the others are tested against. The first metric ranks."""

    def __init__(
        self, sources: Sequence[Source], metrics: Sequence[str] = (), *, ours: str = "", spread: str = "sd"
    ) -> None:
        if unknown := [key for key in metrics if key not in METRICS]:
            raise InputError(f"There is no metric {unknown[0]!r}. Choose from: {', '.join(METRICS)}.")
        if spread not in SPREADS:
            raise InputError(f"There is no spread {spread!r}. Choose from: {', '.join(SPREADS)}.")
        self.sources, self.ours, self.spread = list(sources), ours, spread
        self.metrics: list[Metric] = [METRICS[key] for key in dict.fromkeys(metrics or DEFAULT_METRICS)]
        labels = {name: each.study.methods[at].label for each in sources for name, at in each.places.items()}
        if ours and ours not in labels:
            raise InputError(f"No run here has a method {ours!r}. Choose from: {', '.join(labels)}.")
        self.labels = dict(sorted(labels.items(), key=lambda each: each[0] == ours))
        """By name, in the runs' order but with ours last, as papers have it."""

    @cached_property
    def entries(self) -> dict[Key, Entry]:
        from segmentation.statistics.subgroups import mean_intervals

        entries = {}
        for source in self.sources:
            study, cohort = source.study, source.cohort
            may_lead = study.may_lead(cohort, cohort.cases)
            for metric in self.metrics:
                values, absent = study.table(cohort, metric.key)
                intervals = mean_intervals(values, study.units[cohort.cases])
                for name, at in source.places.items():
                    entry = Entry(summarise(values[at]), intervals[at], bool(absent[at].any()), may_lead[at])
                    entries[source, metric.key, name] = entry
        return entries

    @cached_property
    def tests(self) -> dict[Key, Pair]:
        """Each other method against ours, with Holm's correction over every dataset, metric and method."""
        from segmentation.statistics.comparison import judged, paired_tests

        sources = [each for each in self.fair_sources if self.ours in each.places]
        count = sum(len(each.places) - 1 for each in sources) * len(self.metrics)
        keys: list[Key] = []
        pairs = []
        for source in sources:
            study, others = source.study, [name for name in source.places if name != self.ours]
            couples = [(source.places[self.ours], source.places[name]) for name in others]
            for metric in self.metrics:
                values, units = study.table(source.cohort, metric.key)[0], study.units[source.cohort.cases]
                keys += [(source, metric.key, name) for name in others]
                pairs += paired_tests(values, units, couples, metric.sign, tests=count)
        return dict(zip(keys, judged(pairs), strict=True))

    @cached_property
    def fair_sources(self) -> list[Source]:
        return [each for each in self.sources if not each.study.withheld(each.cohort)]

    @cached_property
    def ranked(self) -> list[str]:
        """The methods that have a score for every case of every fair source."""
        key = self.metrics[0].key
        return [
            name
            for name in self.labels
            if all(name in each.places and not self.entries[each, key, name].incomplete for each in self.fair_sources)
        ]

    @cached_property
    def consensus(self) -> Consensus | None:
        """The mean ranks of `ranked`, if there is anything to rank."""
        from segmentation.statistics.comparison import comparable
        from segmentation.statistics.consensus import consensus

        if len(self.ranked) < 2 or not self.fair_sources:
            return None
        metric, datasets = self.metrics[0], []
        for each in self.fair_sources:
            values = each.study.table(each.cohort, metric.key)[0][[each.places[name] for name in self.ranked]]
            datasets.append(comparable(values, each.study.units[each.cohort.cases], None))
        if not all(np.size(values) for values, _ in datasets):
            return None
        return consensus(datasets, higher_is_better=metric.higher_is_better)

    def ours_leads(self, key: Key) -> bool:
        return self.tests[key].a == key[0].places[self.ours]

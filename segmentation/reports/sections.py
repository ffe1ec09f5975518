"""What a report says of one cohort, whatever its format."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from segmentation.reports.cells import Table
from segmentation.reports.published import published_tables
from segmentation.reports.subgroups import breakdown_table, weak_spot_summary, weak_spot_tables
from segmentation.reports.summaries import cohort_notes, convention_table, corrected_tables, spread_tables
from segmentation.reports.verdicts import headline, pair_tables, ranking_table
from segmentation.results.cohorts import Cohort
from segmentation.results.selection import LESION_SIZE
from segmentation.results.study import Study


@dataclass(frozen=True)
class Section:
    cohort: Cohort
    headline: str
    notes: list[str]
    standings: list[Table]
    pairs: list[Table]
    weak_spots: str
    """What the search for groups that stand out found."""
    subgroups: list[Table]
    details: list[Table]
    metrics: list[Table] = field(default_factory=list)
    """Every metric, in a whole report."""

    @property
    def verdicts(self) -> list[Table]:
        return [*self.standings, *self.pairs, *self.metrics]

    @property
    def tables(self) -> list[Table]:
        return [*self.verdicts, *self.subgroups, *self.details]


def comparison_section(study: Study, cohort: Cohort, yardsticks: Sequence[Table] = ()) -> Section:
    """The chosen metric: who is better, where, and under which convention. `yardsticks` go beside the ranking."""
    standings = [
        ranking_table(study, cohort),
        *corrected_tables(study, cohort),
        *spread_tables(study, cohort),
        *yardsticks,
    ]
    breakdowns = (breakdown_table(study, cohort, by) for by in dict.fromkeys([study.breakdown, LESION_SIZE]))
    return Section(
        cohort,
        headline(study, cohort),
        cohort_notes(study, cohort),
        standings,
        pair_tables(study, cohort),
        weak_spot_summary(study, cohort),
        [*weak_spot_tables(study, cohort), *breakdowns],
        [convention_table(study, cohort), *published_tables(study, cohort)],
    )

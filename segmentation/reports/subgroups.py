"""How each method does on parts of the cases, and where it does worst."""

from collections import defaultdict
from itertools import groupby

from segmentation.reports.cells import (
    Block,
    Cell,
    Column,
    Table,
    count,
    listed,
    mark_best,
    number,
    p_value,
    span,
    words,
)
from segmentation.reports.summaries import METHOD, column_of, in_words, method_cell, pattern_of, tallies, tally_cells
from segmentation.results.cohorts import Cohort
from segmentation.results.selection import term
from segmentation.results.study import Study
from segmentation.statistics.summaries import FEWEST_UNITS, SIGNIFICANCE_LEVEL

ITA_NOTE = "ITA from a photo is an estimate that depends on the light and the camera."

_GAP = "The group's mean less that of all other cases"


def breakdown_table(study: Study, cohort: Cohort, by: str) -> Table:
    """The chosen metric on each group, with its interval and a test of its gap to the other cases."""
    metric, subsets, blocks = study.metric, study.subsets(cohort, by), []
    for subset, gaps in zip(subsets, study.gaps(cohort, subsets, intervals=True), strict=True):
        rows = []
        for method, gap in zip(study.methods, gaps, strict=True):
            p = p_value(None if study.withheld(cohort) else gap.p_holm)
            p.best = isinstance(p.values[0], float) and p.values[0] < SIGNIFICANCE_LEVEL
            rows.append(
                [
                    method_cell(study, method, subset),
                    number(gap.mean, pattern_of(metric)),
                    span(gap.interval, pattern_of(metric)),
                    number(gap.difference, f"+{pattern_of(metric)}"),
                    p,
                    count(gap.cases),
                    *tally_cells(study, method, subset)[1:],
                ]
            )
        mark_best([row[1] for row in rows], metric.higher_is_better, study.may_lead(cohort, subset.cases))
        blocks.append(Block(rows, subset.heading, subset.link()))
    columns = [
        METHOD,
        column_of(metric, "Mean"),
        column_of(metric, "95% interval", ("from", "to")),
        Column("Gap", hint=_GAP, number_format=column_of(metric).number_format),
        Column("p, Holm", hint="A rank test of the group against the other cases, corrected across this table"),
        *tallies(study),
    ]
    note = (
        f"Gap: {_GAP.lower()}, with a rank test corrected across this table (bold below {SIGNIFICANCE_LEVEL}). "
        f"A group of fewer than {FEWEST_UNITS} independent cases gets no interval, test or bold mean."
    )
    title = f"{metric.summary_label} by {in_words(by)}"
    return Table(title, columns, blocks, note + f" {ITA_NOTE}" * (by == "ita"), in_words(by))


def weak_spot_summary(study: Study, cohort: Cohort) -> str:
    """Say what the search for weak spots found."""
    if reason := study.withheld(cohort):
        return reason
    spots, tried = study.weak_spots(cohort)
    if not tried:
        return f"No group has {FEWEST_UNITS} independent cases and leaves as many out, so none can be tested."
    if not spots:
        return f"No group stands out as worse for any method, in {tried:,} tests."
    methods = defaultdict(list)
    for _, (worst, *_) in groupby(spots, lambda spot: spot.method.pk):
        methods[f"{in_words(worst.by)} is {worst.subset.heading}"].append(worst.method.label)
    return " ".join(
        f"{listed(labels, 'and')} {'do' if labels[1:] else 'does'} worst where {group}."
        for group, labels in methods.items()
    )


def weak_spot_tables(study: Study, cohort: Cohort) -> list[Table]:
    """The groups on which a method does worse than on the rest, each with its gallery, if there are any."""
    spots, tried = ([], 0) if study.withheld(cohort) else study.weak_spots(cohort)
    metric, rows = study.metric, []
    for method, by, subset, gap in spots:
        group = words(f"{in_words(by)}: {subset.heading}")
        group.link = subset.link(term("score", method.pk, metric.key, 0, "inf"))
        figures = (number(each, pattern_of(metric)) for each in (gap.mean, gap.rest))
        difference = number(gap.difference, f"+{pattern_of(metric)}")
        row: list[Cell] = [method_cell(study, method, subset), group, count(gap.cases), *figures, difference]
        rows.append([*row, p_value(gap.p_holm)])
    columns = [
        METHOD,
        Column("Group", numeric=False),
        Column("n", number_format="0"),
        *(column_of(metric, label) for label in (f"Mean {metric.summary_label}", "Other cases", "Gap")),
        Column("p, Holm", hint="A rank test, corrected for every group and method that was tried"),
    ]
    note = (
        f"Lesion size, every attribute and every tag were tried for each method. These stand out after Holm's "
        f"correction for all {tried:,} tests. Groups overlap, so one cause can show in several."
    )
    note += f" {ITA_NOTE}" * any(spot.by == "ita" for spot in spots)
    return [Table("Groups that stand out", columns, [Block(rows)], note)] if rows else []

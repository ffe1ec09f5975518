"""Tables that describe each method on its own."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from lesionweb.evaluation.cohorts import Cohort
from lesionweb.evaluation.picks import term
from lesionweb.evaluation.scores import FIXED_COUNTS, Contender
from lesionweb.reports.palette import pen_of
from lesionweb.reports.study import Study, Subset
from lesionweb.reports.tables.cells import Block, Cell, Column, Table, count, mark_best, number, rounded, share, words
from segmentation.metrics.overlap import Counts, overlap_metrics
from segmentation.metrics.table import FIXED_SIDE, METRICS, Metric
from segmentation.statistics.summaries import gross_error, summarise

OVERLAP = [metric for metric in METRICS.values() if metric.from_counts and metric.higher_is_better]
ERRORS = [metric for metric in METRICS.values() if metric not in OVERLAP]

METHOD = Column("Method", numeric=False)
TALLIES = [
    Column("n", number_format="0"),
    Column("Failed", hint="No mask was made or uploaded; scored as an empty one", number_format="0"),
    Column("Empty", hint="The method found no lesion", number_format="0"),
]

_GROUPS_ACROSS = 6

type Figure = tuple[Column, bool, Callable[[Contender, Subset], Cell]]
"""A column, whether higher is better in it, and how its cells are made."""


def pattern_of(metric: Metric) -> str:
    return ".2f" if metric.unit == "pixels" else ".3f"


def column_of(metric: Metric, label: str = "", parts: tuple[str, ...] = ()) -> Column:
    hint = f"{metric.label}: {metric.definition}. {'Higher' if metric.higher_is_better else 'Lower'} is better."
    return Column(label or metric.summary_label, parts, hint=hint, number_format=format(0, pattern_of(metric)))


def method_cell(study: Study, method: Contender, subset: Subset) -> Cell:
    cell = words(method.label, colour=pen_of(method).colour)
    remarks = [f"mean of {len(method.rows)} replicates"] * (len(method.rows) > 1)
    if study.scores.was_fitted(method, subset.cases):
        remarks.append("fitted on these cases")
    cell.aside = ", ".join(remarks)
    return cell


def tally_cells(study: Study, method: Contender, subset: Subset) -> list[Cell]:
    cells = method.cells(subset.cases)
    return [
        count(len(subset.cases)),
        count(int(study.scores.failed[cells].sum()), link=study.link(subset, term("failed", method.pk))),
        count(int(study.scores.empty[cells].sum()), link=study.link(subset, term("empty", method.pk))),
    ]


def _tabulate(study: Study, cohort: Cohort, title: str, figures: Sequence[Figure], note: str, *, by: str = "") -> Table:
    def block(subset: Subset) -> Block:
        columns = [[make(method, subset) for method in study.methods] for _, _, make in figures]
        for (_, higher_is_better, _), cells in zip(figures, columns, strict=True):
            mark_best(cells, higher_is_better=higher_is_better)
        rows = [
            [method_cell(study, method, subset), *cells, *tally_cells(study, method, subset)]
            for method, *cells in zip(study.methods, *columns, strict=True)
        ]
        return Block(rows, subset.heading, study.link(subset))

    def blocks() -> list[Block]:
        return list(map(block, study.subsets(cohort, by) if by else [study.whole(cohort)]))

    columns, label = [METHOD, *(column for column, _, _ in figures), *TALLIES], by.replace("_", " ")
    title = f"{title} by {label}" if by else title
    return Table(title, columns, study.remember(blocks, cohort, title, cohort.key, study.options), note, label)


def _summary_figure(study: Study, metric: Metric) -> Figure:
    def make(method: Contender, subset: Subset) -> Cell:
        found = summarise(study.scores.values(method, metric.key, subset.cases))
        mean, sd, median = (rounded(each, pattern_of(metric)) for each in (found.mean, found.sd, found.median))
        aside = f"±{sd} ({median})" + f" n={found.n:,}" * (found.n != len(subset.cases))
        return Cell(mean, (found.mean, found.sd, found.median, found.n), aside)

    return column_of(metric, parts=("mean", "SD", "median", "n")), metric.higher_is_better, make


_READING = "Mean over cases, above ±SD (median). The best mean is bold."


def metric_tables(study: Study, cohort: Cohort, by: str = "") -> list[Table]:
    """Every metric, in two tables so that each fits a page."""
    limit = study.options.gross_error

    def gross(method: Contender, subset: Subset) -> Cell:
        return share(gross_error(study.scores.by_replicate(method, "hammoude", subset.cases), limit))

    rule = f"A gross error is a case whose Hammoude distance exceeds {limit:g}."
    errors = [_summary_figure(study, metric) for metric in ERRORS]
    after_ratios = sum(metric.from_counts for metric in ERRORS)
    errors.insert(after_ratios, (Column("Gross errors", hint=rule, number_format="0.0%"), False, gross))
    return [
        _tabulate(study, cohort, "Overlap", [_summary_figure(study, metric) for metric in OVERLAP], _READING, by=by),
        _tabulate(study, cohort, "Errors and boundary", errors, f"{_READING} {rule}", by=by),
    ]


def breakdown_tables(study: Study, cohort: Cohort, by: str) -> list[Table]:
    """The chosen metric alone, with a column for each value of an attribute, and as many to a table as fit a page."""
    figure, higher_is_better, make = _summary_figure(study, study.metric)

    def cell(method: Contender, subset: Subset) -> Cell:
        made, (_, failed, empty) = make(method, subset), tally_cells(study, method, subset)
        lapses = [f"{each.text} {word}" for each, word in ((failed, "failed"), (empty, "empty")) if each.values[0]]
        return replace(made, values=made.values + failed.values + empty.values, aside=", ".join([made.aside, *lapses]))

    def table(subsets: list[Subset], *, continued: bool) -> Table:
        figures = [[cell(method, subset) for method in study.methods] for subset in subsets]
        for cells in figures:
            mark_best(cells, higher_is_better=higher_is_better)
        rows = [
            [method_cell(study, method, study.whole(cohort)), *cells]
            for method, *cells in zip(study.methods, *figures, strict=True)
        ]
        column = replace(figure, parts=(*figure.parts, "failed", "empty"))
        columns = [
            replace(column, label=f"{each.heading} (n={len(each.cases):,})", link=study.link(each)) for each in subsets
        ]
        title = f"{study.metric.summary_label} by {by.replace('_', ' ')}" + ", continued" * continued
        return Table(title, [METHOD, *columns], [Block(rows)], _READING)

    def tables() -> list[Table]:
        subsets = study.subsets(cohort, by)
        starts = range(0, len(subsets), _GROUPS_ACROSS)
        return [table(subsets[start : start + _GROUPS_ACROSS], continued=start > 0) for start in starts]

    return study.remember(tables, cohort, "breakdown", by, cohort.key, study.options)


def replicate_tables(study: Study, cohort: Cohort) -> list[Table]:
    """How much each mean moves from seed to seed, where some method has replicates."""

    def figure(metric: Metric) -> Figure:
        def make(method: Contender, subset: Subset) -> Cell:
            seeds = study.scores.by_replicate(method, metric.key, subset.cases)
            found = summarise(np.array([summarise(seed).mean for seed in seeds], dtype=float))
            spread = f" ± {rounded(found.sd, pattern_of(metric))}" * (found.sd is not None)
            return Cell(rounded(found.mean, pattern_of(metric)) + spread, (found.mean, found.sd))

        return column_of(metric, parts=("mean", "SD")), metric.higher_is_better, make

    if all(len(method.rows) == 1 for method in study.methods):
        return []
    figures = [figure(METRICS[key]) for key in dict.fromkeys([study.metric.key, "jaccard", "dice", "hd95"])]
    return [_tabulate(study, cohort, "Replicates", figures, "Mean ± SD of the replicates' own means.")]


def convention_table(study: Study, cohort: Cohort) -> Table:
    """One metric, averaged in each of the ways that papers use."""
    metric = study.metric if study.metric.from_counts else METRICS["jaccard"]

    def figure(label: str, names: Sequence[str], *, pooled: bool) -> Figure:
        def make(method: Contender, subset: Subset) -> Cell:
            counts = np.array([study.scores.columns[name][method.cells(subset.cases)] for name in names])
            values = overlap_metrics(counts.sum(axis=-1) if pooled else counts)[metric.key]
            return number(summarise(values.ravel()).mean)

        return column_of(metric, label), metric.higher_is_better, make

    fixed = f"{FIXED_SIDE}×{FIXED_SIDE}"
    figures = [
        figure("Mean over cases (default)", Counts._fields, pooled=False),
        figure("Pooled over pixels", Counts._fields, pooled=True),
        figure(f"Mean at {fixed}", FIXED_COUNTS, pooled=False),
        figure(f"Pooled at {fixed}", FIXED_COUNTS, pooled=True),
    ]
    note = (
        "Every other table uses the default: each case counts once, at its reference's own size. Pooling adds up all "
        "pixels first, so large lesions and large photos count for more."
    )
    return _tabulate(study, cohort, f"{metric.label} under other conventions", figures, note)


def cohort_notes(study: Study, cohort: Cohort) -> list[str]:
    """What a reader must know before trusting a cohort's figures."""
    scores, notes = study.scores, []
    if fitted := [each.label for each in study.methods if scores.was_fitted(each, cohort.cases)]:
        subject = "These cases" if cohort.fitted else "Some of these cases"
        notes.append(f"{subject} were used to train or tune {', '.join(fitted)}, whose scores here are too kind.")
    if sources := sorted({scores.derived_from[case] for case in cohort.cases[scores.derived[cohort.cases]]}):
        subject = "These references" if cohort.derived else "Some references"
        notes.append(f"{subject} began as the output of {', '.join(sources)}, which they therefore flatter.")
    if blank := int(np.sum(scores.lesion_sizes[cohort.cases] == 0)):
        notes.append(f"References with no lesion: {blank:,}. A ratio with no denominator is left out, and n says so.")
    scaled = {each.label: scores.columns["rescaled"][each.cells(cohort.cases)].sum() for each in study.methods}
    if counts := [f"{label} ({total:,.0f})" for label, total in scaled.items() if total]:
        notes.append(f"Masks scaled to their reference's size: {', '.join(counts)}.")
    return notes

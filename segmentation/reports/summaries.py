"""Tables that describe each method on its own."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from segmentation.metrics.overlap import Counts, overlap_metrics
from segmentation.metrics.table import FIXED_SIDE, METRICS, Metric
from segmentation.reports.cells import Block, Cell, Column, Table, count, mark_best, number, rounded, share, words
from segmentation.reports.palette import pen_of
from segmentation.results.cohorts import Cohort
from segmentation.results.scores import FIXED_COUNTS, Contender, Scores
from segmentation.results.selection import EACH_TAG, Subset, term
from segmentation.results.study import Study
from segmentation.statistics.summaries import Values, gross_error, summarise

OVERLAP = [metric for metric in METRICS.values() if metric.from_counts and metric.higher_is_better]
ERRORS = [metric for metric in METRICS.values() if metric not in OVERLAP]

METHOD = Column("Method", numeric=False)
_MOST_LISTED = 10

type Figure = tuple[Column, bool | None, Callable[[Contender, Subset], Cell]]
"""A column, whether higher is better in it (None if nothing in it is marked), and how its cells are made."""


def pattern_of(metric: Metric) -> str:
    return ".2f" if metric.unit == "pixels" else ".3f"


def column_of(metric: Metric, label: str = "", parts: tuple[str, ...] = ()) -> Column:
    hint = f"{metric.label}: {metric.definition}. {'Higher' if metric.higher_is_better else 'Lower'} is better."
    return Column(label or metric.summary_label, parts, hint=hint, number_format=format(0, pattern_of(metric)))


def method_cell(study: Study, method: Contender, subset: Subset) -> Cell:
    cell = words(method.label, colour=pen_of(method).colour)
    count = len(method.rows)
    remarks = [f"{count} folds" if study.scores.is_folded(method) else f"mean of {count} replicates"] * (count > 1)
    if study.scores.absent(method, subset.cases).any():
        remarks.append("incomplete")
    if study.scores.was_fitted(method, subset.cases):
        remarks.append("fitted on these cases")
    cell.aside = ", ".join(remarks)
    return cell


def tallies(study: Study) -> list[Column]:
    rule = "scored as an empty mask" if study.options.missing_as_empty else "it has no score"
    return [
        Column("n", number_format="0"),
        Column("Failed", hint="The method gave no mask; scored as an empty one", number_format="0"),
        Column("Empty", hint="The method found no lesion", number_format="0"),
        *[Column("Missing", hint=f"No prediction was uploaded; {rule}", number_format="0")] * study.any_missing,
    ]


def tally_cells(study: Study, method: Contender, subset: Subset) -> list[Cell]:
    scores, cases = study.scores, subset.cases
    flags = {"failed": scores.failed, "empty": scores.empty}
    totals = {name: int(method.pick(each, cases).sum()) for name, each in flags.items()}
    if study.any_missing:
        totals["missing"] = scores.missing_count(method, cases)
    return [
        count(int(np.sum(~scores.absent(method, cases)))),
        *(count(int(total), link=subset.link(term(kind, method.pk))) for kind, total in totals.items()),
    ]


def _tabulate(study: Study, cohort: Cohort, title: str, figures: Sequence[Figure], note: str, *, by: str = "") -> Table:
    def block(subset: Subset) -> Block:
        columns = [[make(method, subset) for method in study.methods] for _, _, make in figures]
        may_lead = study.may_lead(cohort, subset.cases)
        for (_, higher_is_better, _), cells in zip(figures, columns, strict=True):
            if higher_is_better is not None:
                mark_best(cells, higher_is_better, may_lead)
        rows = [
            [method_cell(study, method, subset), *cells, *tally_cells(study, method, subset)]
            for method, *cells in zip(study.methods, *columns, strict=True)
        ]
        return Block(rows, subset.heading, subset.link())

    blocks = list(map(block, study.subsets(cohort, by) if by else [study.whole(cohort)]))
    columns, label = [METHOD, *(column for column, _, _ in figures), *tallies(study)], in_words(by)
    return Table(f"{title} by {label}" if by else title, columns, blocks, note, label)


def in_words(by: str) -> str:
    return {EACH_TAG: "tag", "ita": "ITA"}.get(by) or by.replace("_", " ").strip()


def _summary_figure(study: Study, metric: Metric) -> Figure:
    def make(method: Contender, subset: Subset) -> Cell:
        found = summarise(study.scores.values(method, metric.key, subset.cases))
        mean, sd, median = (rounded(each, pattern_of(metric)) for each in (found.mean, found.sd, found.median))
        aside = f"±{sd} ({median})" + f" n={found.n:,}" * (found.n != len(subset.cases))
        return Cell(mean, (found.mean, found.sd, found.median, found.n), aside)

    return column_of(metric, parts=("mean", "SD", "median", "n")), metric.higher_is_better, make


_READING = "Mean over cases, above ±SD (median). The best mean is bold, where the cases allow a verdict."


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


def spread_tables(study: Study, cohort: Cohort) -> list[Table]:
    """How much each mean moves from seed to seed, and from fold to fold, where there are any."""
    scores, tables = study.scores, []
    metrics = [METRICS[key] for key in dict.fromkeys([study.metric.key, "jaccard", "dice", "hd95"])]

    def figure(metric: Metric, parts: Callable[[Contender, str], Iterable[Values]]) -> Figure:
        def make(method: Contender, subset: Subset) -> Cell:
            found = summarise(np.array([summarise(part).mean for part in parts(method, metric.key)], dtype=float))
            spread = f" ± {rounded(found.sd, pattern_of(metric))}" * (found.sd is not None)
            return Cell(rounded(found.mean, pattern_of(metric)) + spread, (found.mean, found.sd))

        return column_of(metric, parts=("mean", "SD")), metric.higher_is_better, make

    def replicates(method: Contender, key: str) -> Iterable[Values]:
        return list(scores.by_replicate(method, key, cohort.cases))

    if any(len(method.rows) > 1 for method in study.methods):
        word = "folds" if all(scores.is_folded(each) for each in study.methods if each.rows[1:]) else "replicates"
        figures = [figure(metric, replicates) for metric in metrics]
        table = _tabulate(study, cohort, word.capitalize(), figures, f"Mean ± SD of the {word}' own means.")
        for method, row in zip(study.methods, table.blocks[0].rows, strict=True):
            means = (summarise(each).mean for each in replicates(method, study.metric.key))
            listed = (
                f"{name} {rounded(mean, pattern_of(study.metric))}"
                for name, mean in zip(method.replicates, means, strict=True)
            )
            row[1].aside = ", ".join(listed) if 1 < len(method.rows) <= _MOST_LISTED else ""
        tables.append(table)

    folds = study.folds(cohort)
    if len(folds) > 1:

        def held_out(method: Contender, key: str) -> Iterable[Values]:
            return (scores.values(method, key, each.cases) for each in folds)

        def one_fold(fold: Subset) -> Figure:
            def make(method: Contender, subset: Subset) -> Cell:
                return number(summarise(scores.values(method, metrics[0].key, fold.cases)).mean, pattern_of(metrics[0]))

            return column_of(metrics[0], f"Fold {fold.heading}"), None, make

        figures = [*map(one_fold, folds[:_MOST_LISTED]), *(figure(metric, held_out) for metric in metrics)]
        note = f"Each fold's mean {metrics[0].summary_label}, then the mean ± SD of the {len(folds)} folds' means."
        tables.append(_tabulate(study, cohort, "Over folds", figures, note))
    return tables


def corrected_tables(study: Study, cohort: Cohort) -> list[Table]:
    """The same cases against their corrected references, beside the figures that count."""
    if study.scores.as_corrected or not (changed := int(study.scores.corrected[cohort.cases].sum())):
        return []
    corrected = study.scores.viewed(missing_as_empty=study.options.missing_as_empty, as_corrected=True)

    def figure(metric: Metric, scores: Scores) -> Figure:
        def make(method: Contender, subset: Subset) -> Cell:
            return number(summarise(scores.values(method, metric.key, subset.cases)).mean, pattern_of(metric))

        if scores is corrected:
            return column_of(metric, f"{metric.label}, corrected*"), None, make
        return column_of(metric), metric.higher_is_better, make

    keys = dict.fromkeys([study.metric.key, "jaccard", "dice"])
    figures = [figure(METRICS[key], scores) for key in keys for scores in (study.scores, corrected)]
    note = (
        f"* All cases, with the {changed:,} references that were corrected from a method's output in place of the "
        "independent ones. These favour that method, and no verdict rests on them."
    )
    return [_tabulate(study, cohort, "Against corrected references", figures, note)]


def convention_table(study: Study, cohort: Cohort) -> Table:
    """One metric, averaged in each of the ways that papers use."""
    metric = study.metric if study.metric.from_counts else METRICS["jaccard"]

    def figure(label: str, names: Sequence[str], *, pooled: bool) -> Figure:
        def make(method: Contender, subset: Subset) -> Cell:
            counts = np.array([method.pick(study.scores.column(name), subset.cases) for name in names])
            known = ~np.isnan(counts[0])
            if pooled and not study.scores.is_folded(method):
                counts = np.nansum(counts, axis=-1)[:, known.any(axis=-1)]
            else:
                counts = counts[:, known].sum(axis=-1, keepdims=True) if pooled else counts[:, known]
            return number(summarise(overlap_metrics(counts)[metric.key]).mean)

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


_DERIVED = "References that began as the output of {1}, which they therefore favour: {0:,}."
_CORRECTED = (
    "References corrected from the output of {1}: {0:,}. Those cases stay, scored against their latest independent "
    "reference."
)


def cohort_notes(study: Study, cohort: Cohort) -> list[str]:
    """What a reader must know before trusting a cohort's figures."""
    scores, notes = study.scores, [*study.caveats(cohort)]
    if fitted := [each.label for each in study.methods if scores.was_fitted(each, cohort.cases)]:
        subject = "These cases" if cohort.fitted else "Some of these cases"
        notes.append(f"{subject} were used to train or tune {', '.join(fitted)}, whose scores here are too kind.")
    for flags, wording in (
        (scores.derived, _DERIVED),
        (scores.corrected, _DERIVED if scores.as_corrected else _CORRECTED),
    ):
        if cases := cohort.cases[flags[cohort.cases]].tolist():
            notes.append(wording.format(len(cases), ", ".join(sorted({scores.sources[case] for case in cases}))))
    for method in study.methods:
        if missing := scores.missing_count(method, cohort.cases):
            rule = "They count as empty masks" if scores.missing_as_empty else "They have no score"
            notes.append(f"Predictions missing from {method.label}: {missing:,}. {rule}.")
    if blank := int(np.sum(scores.lesion_sizes[cohort.cases] == 0)):
        notes.append(f"References with no lesion: {blank:,}. A ratio with no denominator is left out, and n says so.")
    scaled = {each.label: np.nansum(each.pick(scores.column("rescaled"), cohort.cases)) for each in study.methods}
    if counts := [f"{label} ({total:,.0f})" for label, total in scaled.items() if total]:
        notes.append(f"Masks scaled to their reference's size: {', '.join(counts)}.")
    return notes

"""The tables of several datasets: methods by datasets, the stability of their ranking, and the tests behind it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from segmentation.metrics.table import Metric
from segmentation.reports.cells import (
    MISSING,
    Block,
    Cell,
    Column,
    Table,
    Value,
    count,
    listed,
    mark_best,
    number,
    p_value,
    rounded,
    share,
    span,
    words,
)
from segmentation.reports.summaries import METHOD, cohort_notes, column_of, pattern_of
from segmentation.reports.verdicts import verdict
from segmentation.results.overview import Key, Overview, Source
from segmentation.statistics.summaries import FEWEST_UNITS, SIGNIFICANCE_LEVEL

WORSE, BETTER = "*", "†"

ROW_HEADER = (
    *("dataset", "method", "metric", "unit", "mean", "sd", "low", "high", "n", "incomplete"),
    *("difference", "shared_cases", "p", "p_holm", "p_wilcoxon", "p_t", "mean_rank"),
)


def overview_tables(overview: Overview) -> list[Table]:
    return [main_table(overview), *_rank_tables(overview), *_test_tables(overview)]


def overview_headline(overview: Overview) -> str:
    sentences = []
    if found := overview.consensus:
        best = min(each.mean for each in found.methods)
        leaders = {name: each for name, each in zip(overview.ranked, found.methods, strict=True) if each.mean == best}
        names, firsts = " and ".join(map(overview.labels.__getitem__, leaders)), [e.first for e in leaders.values()]
        lead = (
            f"{names} {'share' if firsts[1:] else 'has'} the best mean rank on {overview.metrics[0].label}, {best:.2f}"
        )
        if firsts[0] is None:
            sentences.append(f"{lead}, but the cases are too few to tell how stable that is.")
        else:
            sentences.append(f"{lead}." if firsts[1:] else f"{lead}, and comes first in {firsts[0]:.0%} of resamples.")
        if others := [label for name, label in overview.labels.items() if name not in overview.ranked]:
            sentences.append(f"That leaves out {listed(others, 'and')}, for want of a dataset or some cases.")
    if overview.tests:
        marks = Counter(_mark(overview, key) for key in overview.tests)
        sentences.append(
            f"Of {marks.total()} corrected tests, {overview.labels[overview.ours]} is better in {marks[WORSE]} and "
            f"worse in {marks[BETTER]}{f'; {marks[""]} cannot tell' * bool(marks[''])}."
        )
    return " ".join(sentences)


def overview_notes(overview: Overview) -> list[str]:
    """What a reader must know of each dataset before trusting its column."""
    notes = (
        (each.title, [*filter(None, [each.study.withheld(each.cohort)]), *cohort_notes(each.study, each.cohort)])
        for each in overview.sources
    )
    return [f"{title}: {' '.join(sentences)}" for title, sentences in notes if sentences]


def main_table(overview: Overview) -> Table:
    columns, cells = [METHOD], [[words(label) for label in overview.labels.values()]]
    parts = ("mean", "SD", "from", "to", "n", "p, Holm")
    for source in overview.sources:
        for metric in overview.metrics:
            keys = [(source, metric.key, name) for name in overview.labels]
            cells.append([_figure(overview, key, metric) for key in keys])
            may_lead = [key in overview.entries and overview.entries[key].may_lead for key in keys]
            mark_best(cells[-1], metric.higher_is_better, may_lead)
            label = f"{metric.label}{' (%)' * (metric.unit == 'pixels')} {'↑' if metric.higher_is_better else '↓'}"
            columns.append(replace(column_of(metric, label, parts), group=_heading(source)))
    if found := overview.consensus:
        ranks = dict(zip(overview.ranked, found.methods, strict=True))
        columns.append(Column("Mean rank", number_format="0.00"))
        cells.append([number(ranks[name].mean if name in ranks else None, ".2f") for name in overview.labels])
        mark_best(cells[-1], False, [name in ranks and ranks[name].first is not None for name in overview.labels])
    rows = [list(row) for row in zip(*cells, strict=True)]
    return Table("Methods by datasets", columns, [Block(rows)], _caption(overview))


def _heading(source: Source) -> str:
    return f"{source.title} (n={len(source.cohort.cases):,})"


def _figure(overview: Overview, key: Key, metric: Metric) -> Cell:
    entry, pattern = overview.entries.get(key), pattern_of(metric)
    if entry is None or entry.summary.mean is None:
        return Cell(MISSING, (None,) * 6)
    found, text = entry.summary, rounded(entry.summary.mean, pattern)
    if overview.spread == "sd" and found.sd is not None:
        text += f" ± {rounded(found.sd, pattern)}"
    elif overview.spread == "interval" and entry.interval:
        text += f" [{', '.join(rounded(end, pattern) for end in entry.interval)}]"
    p = overview.tests[key].p_holm if key in overview.tests else None
    values = (found.mean, found.sd, *(entry.interval or (None, None)), found.n, p)
    aside = f"n={found.n:,}" * (found.n < len(key[0].cohort.cases))
    return Cell(text, values, aside, mark=_mark(overview, key))


def _mark(overview: Overview, key: Key) -> str:
    if key not in overview.tests or overview.tests[key].verdict != "better":
        return ""
    return WORSE if overview.ours_leads(key) else BETTER


def _caption(overview: Overview) -> str:
    parts = ["Mean ± SD over cases" if overview.spread == "sd" else "Mean over cases [95% bootstrap interval]"]
    parts[0] += ", best in bold."
    if any(metric.unit == "pixels" for metric in overview.metrics):
        parts.append("Distances are percentages of the image's diagonal.")
    if tested := sum(each.p_holm is not None for each in overview.tests.values()):
        parts.append(
            f"{WORSE} Worse and {BETTER} better than {overview.labels[overview.ours]} (two-sided paired permutation "
            f"test, p < {SIGNIFICANCE_LEVEL} after Holm's correction over all {tested} tests)."
        )
    if overview.consensus:
        parts.append(f"The mean rank is by {overview.metrics[0].label}, among the methods that have every case.")
    if any(each.incomplete for each in overview.entries.values()):
        parts.append("A method that lacks cases has its own n, is tested on the shared ones, and is not ranked.")
    for each in overview.sources:
        reason = each.study.withheld(each.cohort)
        if remarks := [reason] * bool(reason) + each.study.caveats(each.cohort):
            parts.append(f"{each.title}: {' '.join(remarks)}")
    return " ".join(parts)


def _rank_tables(overview: Overview) -> list[Table]:
    if not (found := overview.consensus):
        return []
    rows = [
        [
            words(overview.labels[name]),
            *(number(rank, "g") for rank in each.ranks),
            number(each.mean, ".2f"),
            span(each.interval, ".2f"),
            share(each.first),
        ]
        for name, each in sorted(zip(overview.ranked, found.methods, strict=True), key=lambda pair: pair[1].mean)
    ]
    columns = [
        METHOD,
        *(Column(each.title, number_format="0.0") for each in overview.fair_sources),
        Column("Mean rank", number_format="0.00"),
        Column("95% interval", ("from", "to"), number_format="0.00"),
        Column("Comes first", hint="The share of resamples in which it has the best mean rank", number_format="0.0%"),
    ]
    note = f"Ranks by mean {overview.metrics[0].label} on each dataset. "
    if found.methods[0].first is None:
        note += f"A dataset has fewer than {FEWEST_UNITS} independent cases, so nothing was resampled."
    else:
        note += "The rest is from a seeded bootstrap of every dataset's cases."
    if found.tau is not None:
        note += f" The median Kendall's τ between a resample's ranking and this one is {found.tau:.2f}."
    return [Table("Stability of the ranking", columns, [Block(rows)], note)]


def _difference(overview: Overview, key: Key) -> tuple[float | None, tuple[float, float] | None]:
    """Ours less the other's, with its interval."""
    pair = overview.tests[key]
    if overview.ours_leads(key) or pair.difference is None:
        return pair.difference, pair.interval
    return -pair.difference, pair.interval and (-pair.interval[1], -pair.interval[0])


def _test_tables(overview: Overview) -> list[Table]:
    blocks = []
    for source in overview.sources:
        for metric in overview.metrics:
            rows = []
            for key in (key for name in overview.labels if (key := (source, metric.key, name)) in overview.tests):
                pair, (difference, ends), pattern = overview.tests[key], _difference(overview, key), pattern_of(metric)
                p_values = list(map(p_value, (pair.p_holm, pair.p_permutation, pair.p_wilcoxon, pair.p_t)))
                p_values[0].best = pair.verdict == "better"
                sentence = words(verdict(source.study, source.cohort, pair))
                rows.append([sentence, number(difference, f"+{pattern}"), span(ends, f"+{pattern}"), count(pair.cases)])
                rows[-1] += p_values
            blocks += [Block(rows, f"{source.title}: {metric.summary_label}")] * bool(rows)
    if not blocks:
        return []
    columns = [
        Column("Verdict", numeric=False),
        Column("Difference"),
        Column("95% interval", ("from", "to")),
        Column("n", number_format="0"),
        *map(Column, ("p, Holm", "p, perm.", "p, Wilcoxon", "p, t-test")),
    ]
    ours = overview.labels[overview.ours]
    note = f"The mean of {ours} less the other's. Only the first p-value is corrected, and the verdict rests on it."
    from segmentation.statistics.resampling import permutation_count

    note += f" A permutation test's p cannot fall below {1 / (permutation_count(len(overview.tests)) + 1):.2g}."
    return [Table(f"Tests against {ours}", columns, blocks, note, "dataset and metric")]


def overview_rows(overview: Overview) -> Iterator[list[Value]]:
    """Yield the unrounded figures under `ROW_HEADER`."""
    found = overview.consensus
    ranks = {name: each.mean for name, each in zip(overview.ranked, found.methods, strict=True)} if found else {}
    units = {each.key: each.summary_unit for each in overview.metrics}
    for key, entry in overview.entries.items():
        (source, metric, name), tested = key, [None] * 6
        figures: list[Value] = [
            entry.summary.mean,
            entry.summary.sd,
            *(entry.interval or (None, None)),
            entry.summary.n,
        ]
        row: list[Value] = [source.title, name, metric, units[metric], *figures, int(entry.incomplete)]
        if pair := overview.tests.get(key):
            p_values = pair.p_permutation, pair.p_holm, pair.p_wilcoxon, pair.p_t
            yield [*row, _difference(overview, key)[0], pair.cases, *p_values, ranks.get(name)]
        else:
            yield [*row, *tested, ranks.get(name)]

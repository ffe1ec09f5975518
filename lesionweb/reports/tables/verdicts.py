"""The ranking, and what each pair of methods' scores allow one to say."""

from typing import TYPE_CHECKING

from lesionweb.evaluation.cohorts import Cohort
from lesionweb.evaluation.picks import term
from lesionweb.reports.study import Study
from lesionweb.reports.tables.cells import Block, Cell, Column, Table, count, mark_best, number, p_value, share, span
from lesionweb.reports.tables.summaries import METHOD, TALLIES, column_of, method_cell, pattern_of, tally_cells

if TYPE_CHECKING:
    from segmentation.statistics.comparison import Pair


def _withheld(study: Study, cohort: Cohort) -> str:
    """Say why these cases allow no verdict, if they flatter a method."""
    if cohort.derived:
        return "No verdict is given on references that began as a method's output."
    if cohort.fitted and any(study.scores.was_fitted(method, cohort.cases) for method in study.methods):
        return "No verdict is given on cases that a method was trained or tuned on."
    return ""


def headline(study: Study, cohort: Cohort) -> str:
    """Who leads, and whether that can be trusted."""
    if reason := _withheld(study, cohort):
        return reason
    comparison, metric = study.comparison(cohort), study.metric
    if not comparison.ranking:
        return f"No case here has a value for {metric.label}."
    best = comparison.ranking[0]
    leader = study.methods[best.method].label
    mean = number(best.mean, pattern_of(metric)).text + "% of the diagonal" * (metric.unit == "pixels")
    if not comparison.pairs:
        return f"{leader} has a mean {metric.label} of {mean}."
    lead = f"{leader} has the best mean {metric.label}, {mean}"
    pairs = [pair for pair in comparison.pairs if pair.a == best.method]
    close = [study.methods[pair.b].label for pair in pairs if pair.verdict != "better"]
    if pairs[0].verdict == "too few":
        return f"{lead}, but the cases are too few to tell whether it is really better."
    if not close:
        return (
            f"{lead}, and is better than {'every other method here' if pairs[1:] else study.methods[pairs[0].b].label}."
        )
    return f"{lead}, but these cases cannot separate it from {_listed(close)}."


def _listed(names: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def verdict(study: Study, pair: Pair) -> str:
    a, b = study.methods[pair.a].label, study.methods[pair.b].label
    return {
        "better": f"{a} is better than {b}.",
        "unclear": f"These cases cannot separate {a} from {b}.",
        "identical": f"{a} and {b} score the same on every case.",
        "too few": f"{a} against {b}: too few to tell.",
    }[pair.verdict]


def resampling_note(study: Study, cohort: Cohort) -> str:
    comparison, (attribute, _) = study.comparison(cohort), study.grouping(cohort)
    cases = f"the same {comparison.cases:,} case{'s' * (comparison.cases != 1)} for every method"
    return f"{cases}, resampled in {comparison.units:,} groups by {attribute}" if attribute else cases


def ranking_table(study: Study, cohort: Cohort) -> Table:
    metric, whole, comparison = study.metric, study.whole(cohort), study.comparison(cohort)
    rows = [
        [
            method_cell(study, study.methods[each.method], whole),
            count(each.rank),
            number(each.mean, pattern_of(metric)),
            span(each.interval, pattern_of(metric)),
            share(each.first),
            count(comparison.cases),
            *tally_cells(study, study.methods[each.method], whole)[1:],
        ]
        for each in comparison.ranking
    ]
    mark_best([row[2] for row in rows], higher_is_better=metric.higher_is_better)
    columns = [
        METHOD,
        Column("Rank", number_format="0"),
        column_of(metric, f"Mean {metric.summary_label}"),
        column_of(metric, "95% interval", ("from", "to")),
        Column("Comes first", hint="The share of resamples in which it has the best mean", number_format="0.0%"),
        *TALLIES,
    ]
    return Table("Ranking", columns, [Block(rows)], f"Seeded bootstrap on {resampling_note(study, cohort)}.")


def pair_tables(study: Study, cohort: Cohort) -> list[Table]:
    """The table of pairs, where there are any to judge."""
    if _withheld(study, cohort) or not (pairs := study.comparison(cohort).pairs):
        return []
    from segmentation.statistics.resampling import permutation_count

    metric, whole, rows = study.metric, study.whole(cohort), []
    for pair in pairs:
        a, b, sentence = study.methods[pair.a], study.methods[pair.b], verdict(study, pair)
        rows.append(
            [
                Cell(sentence, (sentence, a.label, b.label)),
                number(pair.difference, f"+{pattern_of(metric)}"),
                span(pair.interval, f"+{pattern_of(metric)}"),
                count(pair.wins, link=study.link(whole, term("beats", a.pk, b.pk, metric.key))),
                count(pair.ties),
                count(pair.losses, link=study.link(whole, term("beats", b.pk, a.pk, metric.key))),
                *map(p_value, (pair.p_holm, pair.p_permutation, pair.p_wilcoxon, pair.p_t)),
            ]
        )
        rows[-1][6].best = pair.verdict == "better"
    columns = [
        Column("Verdict", ("", "first method", "second method"), numeric=False),
        column_of(metric, "Difference"),
        column_of(metric, "95% interval", ("from", "to")),
        *(Column(label, number_format="0") for label in ("Wins", "Ties", "Losses")),
        Column("p, Holm", hint="The permutation test, corrected for the number of pairs. The verdict rests on this."),
        Column("p, perm.", hint="Paired permutation test of the mean, uncorrected"),
        Column("p, Wilcoxon", hint="Wilcoxon's signed-rank test, uncorrected"),
        Column("p, t-test", hint="Paired t-test, uncorrected"),
    ]
    flips = permutation_count(len(pairs))
    note = (
        f"Mean {metric.summary_label} of the first method less the second's. A verdict rests on a paired permutation "
        "test of that mean with Holm's correction, at the 5% level (bold). The other p-values and the intervals are "
        f"not corrected for the number of pairs. With {flips:,} permutations, the corrected p cannot fall below "
        f"{len(pairs) / (flips + 1):.2g}."
    )
    return [Table("Pairs", columns, [Block(rows)], note)]

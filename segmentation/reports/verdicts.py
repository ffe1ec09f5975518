"""The ranking, and what each pair of methods' scores allow one to say."""

from typing import TYPE_CHECKING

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
    share,
    span,
)
from segmentation.reports.summaries import METHOD, column_of, method_cell, pattern_of, tallies, tally_cells
from segmentation.results.cohorts import Cohort
from segmentation.results.selection import term
from segmentation.results.study import Study
from segmentation.wording import counted

if TYPE_CHECKING:
    from segmentation.statistics.comparison import Pair, Standing


def headline(study: Study, cohort: Cohort) -> str:
    """Who leads, and whether that can be trusted."""
    if reason := study.withheld(cohort):
        return reason
    comparison = study.comparison(cohort)
    if not comparison.ranking:
        return f"No case here has a value for {study.metric.label}."
    partial = [each for each in comparison.ranking if each.rank is None]
    lacks = [
        f"{study.methods[each.method].label} has scores for only {each.cases:,} of {comparison.cases:,} cases, so it "
        "is not ranked."
        for each in partial
    ]
    if len(partial) == len(comparison.ranking):
        return " ".join([*lacks, *(verdict(study, cohort, pair) for pair in comparison.pairs[:1])])
    best, unranked = comparison.ranking[0].method, {each.method for each in partial}
    against = [pair for pair in comparison.pairs if best in (pair.a, pair.b)]
    shared = [pair for pair in against if unranked & {pair.a, pair.b}]
    sentences = [_lead(study, comparison.ranking[0], [pair for pair in against if pair not in shared], bool(partial))]
    for lack, pair in zip(lacks, shared, strict=True):
        sentences += [lack, verdict(study, cohort, pair)]
    return " ".join(sentences)


def _lead(study: Study, best: Standing, pairs: list[Pair], others_incomplete: bool) -> str:
    leader, metric = study.methods[best.method].label, study.metric
    mean = number(best.mean, pattern_of(metric)).text + "% of the diagonal" * (metric.unit == "pixels")
    if not pairs:
        return f"{leader} has a mean {metric.label} of {mean}."
    lead = f"{leader} has the best mean {metric.label}{' of the complete methods' * others_incomplete}, {mean}"
    if pairs[0].verdict == "too few":
        return f"{lead}, but the cases are too few to tell whether it is really better."
    if close := [study.methods[pair.b].label for pair in pairs if pair.verdict != "better"]:
        return f"{lead}, but these cases cannot separate it from {listed(close, 'or')}."
    everyone = "each of the others" if others_incomplete else "every other method here"
    return f"{lead}, and is better than {everyone if pairs[1:] else study.methods[pairs[0].b].label}."


def verdict(study: Study, cohort: Cohort, pair: Pair) -> str:
    a, b = study.methods[pair.a].label, study.methods[pair.b].label
    if not pair.cases:
        return f"{a} and {b} have no case in common."
    total = len(cohort.cases)
    on = f" on the {pair.cases:,} of {total:,} cases that both have" * (pair.cases < total)
    return {
        "better": f"{a} is better than {b}{on}.",
        "unclear": f"{a} cannot be separated from {b}{on}." if on else f"These cases cannot separate {a} from {b}.",
        "identical": f"{a} and {b} score the same{on or ' on every case'}.",
        "too few": f"{a} against {b}{on}: too few to tell.",
    }[pair.verdict]


def resampling_note(study: Study, cohort: Cohort) -> str:
    comparison = study.comparison(cohort)
    cases = f"the same {counted(comparison.cases, 'case')} for every ranked method"
    groups = f", resampled in {comparison.units:,} groups by {' or '.join(study.grouping)}"
    return cases + groups * (comparison.units < comparison.cases)


def ranking_table(study: Study, cohort: Cohort) -> Table:
    metric, whole, comparison = study.metric, study.whole(cohort), study.comparison(cohort)
    rows = [
        [
            method_cell(study, study.methods[each.method], whole),
            number(each.rank, "d"),
            number(each.mean, pattern_of(metric)),
            span(each.interval, pattern_of(metric)),
            share(each.first),
            count(each.cases),
            *tally_cells(study, study.methods[each.method], whole)[1:],
        ]
        for each in comparison.ranking
    ]
    may_lead = study.may_lead(cohort, cohort.cases)
    mark_best([row[2] for row in rows], metric.higher_is_better, [may_lead[each.method] for each in comparison.ranking])
    columns = [
        METHOD,
        Column("Rank", number_format="0"),
        column_of(metric, f"Mean {metric.summary_label}"),
        column_of(metric, "95% interval", ("from", "to")),
        Column("Comes first", hint="The share of resamples in which it has the best mean", number_format="0.0%"),
        *tallies(study),
    ]
    return Table("Ranking", columns, [Block(rows)], f"Seeded bootstrap on {resampling_note(study, cohort)}.")


def pair_tables(study: Study, cohort: Cohort) -> list[Table]:
    """The table of pairs, where there are any to judge."""
    if study.withheld(cohort) or not (pairs := study.comparison(cohort).pairs):
        return []
    from segmentation.statistics.resampling import permutation_count

    metric, whole, rows = study.metric, study.whole(cohort), []
    for pair in pairs:
        a, b, sentence = study.methods[pair.a], study.methods[pair.b], verdict(study, cohort, pair)
        rows.append(
            [
                Cell(sentence, (sentence, a.label, b.label)),
                number(pair.difference, f"+{pattern_of(metric)}"),
                span(pair.interval, f"+{pattern_of(metric)}"),
                count(pair.wins, link=whole.link(term("beats", a.pk, b.pk, metric.key))),
                count(pair.ties),
                count(pair.losses, link=whole.link(term("beats", b.pk, a.pk, metric.key))),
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
        Column("p, Wilcoxon", hint="Wilcoxon's signed-rank test, uncorrected. It leaves out tied cases"),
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

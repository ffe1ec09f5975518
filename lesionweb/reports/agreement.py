"""How well raters agree with each other, which is the yardstick for a method's score."""

from lesionweb.datasets.cases.filters import one_of
from lesionweb.datasets.models import Agreement
from lesionweb.datasets.references.raters import rater_agreement
from lesionweb.reports.study import Study
from segmentation.reports.cells import Block, Column, Table, count, number, words
from segmentation.results.cohorts import Cohort


def agreement_tables(study: Study, cohort: Cohort) -> list[Table]:
    """The table of raters' pairs on a cohort's cases, where any case has two raters."""
    cases = study.run.dataset.cases
    if not Agreement.objects.filter(case__dataset=study.run.dataset).exists():
        return []
    rows = [
        [
            words(pair.label + " (not independent)" * (not pair.independent)),
            count(pair.count),
            number(pair.jaccard),
            number(pair.dice),
        ]
        for pair in rater_agreement(cases.filter(pk__in=one_of(study.scores.case_ids[cohort.cases].tolist())))
    ]
    columns = [Column("Raters", numeric=False), Column("n"), Column("Mean Jaccard"), Column("Mean Dice")]
    note = (
        "From each rater's latest mask today. A method that scores as well as raters agree is as close to the "
        "reference as a second person would be. Masks are not independent where one began as another or as a "
        "method's output."
    )
    return [Table("Agreement between raters", columns, [Block(rows)], note)] if rows else []

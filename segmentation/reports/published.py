"""Published figures, shown only beside the very cases that they were measured on."""

import hashlib

from segmentation.reports.cells import Block, Column, Table, number, words
from segmentation.results.cohorts import Cohort
from segmentation.results.study import Study

_DSNET = "Hasan et al., 2020"

# A set is known by its size and the SHA-256 of its sorted case names, one to a line.
_PUBLISHED = {
    (600, "8e7a85c979aef0597511c5d99791b2af10e62f0cf064ddfad7786583d09cbc03"): (
        "ISIC 2017 test",
        [
            ("MB-DCNN", 0.804, "Xie et al., 2020"),
            ("DSNet", 0.775, _DSNET),
            ("Challenge winner", 0.765, "Yuan, ISIC 2017 challenge"),
        ],
    ),
    (200, "200d37496743a02f7801e18d2d6fb536da7bccd5cd37e9b172be761294cb11d9"): ("PH2", [("DSNet", 0.870, _DSNET)]),
}


def published_tables(study: Study, cohort: Cohort) -> list[Table]:
    if all(size != len(cohort.cases) for size, _ in _PUBLISHED):
        return []
    names = sorted(study.names[case].rpartition("/")[2].upper() for case in cohort.cases)
    known = _PUBLISHED.get((len(names), hashlib.sha256("\n".join(names).encode()).hexdigest()))
    if not known:
        return []
    title, figures = known
    return [
        Table(
            f"Published on {title}",
            [Column("Method", numeric=False), Column("Source", numeric=False), Column("Mean Jaccard")],
            [Block([[words(method), words(source), number(jaccard)] for method, jaccard, source in figures])],
            "For context: as their authors report them, not measured here. Figures pooled over pixels, or from other "
            "splits, do not compare with these.",
        )
    ]

"""Results as plain rows, for CSV, spreadsheets and data frames."""

from collections.abc import Iterator
from itertools import batched
from typing import Any

import numpy as np

from segmentation.metrics.table import METRICS
from segmentation.reports.cells import Value
from segmentation.results.study import Study
from segmentation.statistics.summaries import gross_error, summarise

_FIGURES = (*METRICS, "diagonal", "seconds", "confidence")
_FLAGS = ("failed", "empty", "rescaled", "fitted")
OWN_COLUMNS = (
    *("case", "method", *_FIGURES, *_FLAGS, "error", "reference_derived_from"),
    *("missing", "corrected_with", "corrected_jaccard", "lesion_size", "replicate"),
)
NUMERIC_COLUMNS = (*_FIGURES, *_FLAGS, "missing", "lesion_size")
SUMMARY_HEADER = (
    *("cases", "by", "group", "method", "metric", "unit"),
    *("mean", "sd", "median", "n", "failed", "empty", "missing"),
)

_CASES_AT_ONCE = 500


def case_header(study: Study) -> list[str]:
    attributes = (f"attribute_{name}" if name in OWN_COLUMNS else name for name in study.scores.attribute_names)
    return [*OWN_COLUMNS, *attributes]


def case_rows(study: Study) -> Iterator[list[Value]]:
    """Yield a row for each case and replicate, with metrics as fractions or pixels."""
    scores = study.scores
    chosen = [pair for each in study.methods for pair in zip(each.rows, each.row_names, each.replicates, strict=True)]
    columns = [scores.column(key) for key in _FIGURES]
    flags = np.stack([scores.failed, scores.empty, scores.column("rescaled") == 1, scores.fitted], axis=-1)
    corrected_jaccard = scores.viewed(missing_as_empty=scores.missing_as_empty, as_corrected=True).column("jaccard")
    attributes = [scores.attribute(name).cells(name) for name in scores.attribute_names]
    sizes = _listed(scores.lesion_sizes)
    for cases in map(list, batched(sorted(study.cases.tolist(), key=study.names.__getitem__), _CASES_AT_ONCE)):
        figures, marks = _listed(np.stack([each[:, cases] for each in columns], axis=-1)), flags[:, cases] * 1
        missing, afterwards = (scores.missing[:, cases] * 1).tolist(), _listed(corrected_jaccard[:, cases])
        for at, case in enumerate(cases):
            source, beside = scores.sources[case] or None, bool(scores.corrected[case]) and not scores.as_corrected
            described = [each[case] for each in attributes]
            for row, name, replicate in chosen:
                yield [
                    *(study.names[case], name, *figures[row][at], *marks[row, at].tolist()),
                    *(scores.errors.get((row, case)), None if beside else source, missing[row][at]),
                    *((source, afterwards[row][at]) if beside else (None, None)),
                    *(sizes[case], replicate or None, *described),
                ]


def _listed(values: Any) -> Any:
    return np.where(np.isnan(values), np.array(None), values).tolist()


def summary_rows(study: Study) -> Iterator[list[Value]]:
    scores = study.scores
    for cohort in study.cohorts:
        for heading, cases, _ in [study.whole(cohort), *study.subsets(cohort, study.breakdown)]:
            for method in study.methods:
                lead = [cohort.label, heading and study.breakdown, heading, method.name]
                tallies = [int(method.pick(flags, cases).sum()) for flags in (scores.failed, scores.empty)]
                tallies.append(scores.missing_count(method, cases))
                for key, metric in METRICS.items():
                    found = summarise(scores.values(method, key, cases))
                    yield [*lead, key, metric.summary_unit, found.mean, found.sd, found.median, found.n, *tallies]
                gross = gross_error(scores.by_replicate(method, "hammoude", cases), study.options.gross_error)
                scored = int(np.sum(~scores.absent(method, cases)))
                yield [*lead, "gross_error", "fraction", gross, None, None, scored, *tallies]

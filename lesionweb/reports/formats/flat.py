"""Results as plain rows, for CSV and spreadsheets."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from lesionweb.evaluation.models import Configuration
from lesionweb.reports.study import Study
from lesionweb.reports.tables.cells import Value
from lesionweb.reports.tables.summaries import tally_cells
from segmentation.metrics.table import METRICS
from segmentation.spreadsheets import csv_bytes, csv_stream
from segmentation.statistics.summaries import gross_error, summarise

_MEASURED = (*METRICS, "diagonal", "seconds", "confidence")
_FLAGS = ("failed", "empty", "rescaled", "fitted")
_OWN_COLUMNS = ("case", "method", *_MEASURED, *_FLAGS, "error", "reference_derived_from")


def file_name_of(configuration: Configuration) -> str:
    """What files call a configuration."""
    return f"{configuration.name} ({configuration.replicate})" if configuration.replicate else configuration.name


def case_header(study: Study) -> list[str]:
    attributes = (f"attribute_{name}" if name in _OWN_COLUMNS else name for name in study.scores.attribute_names)
    return [*_OWN_COLUMNS, *attributes]


def case_rows(study: Study) -> Iterator[list[Value]]:
    """Yield a row for each case and configuration, with metrics as fractions or pixels."""
    scores = study.scores
    chosen = [
        pair for each in study.methods for pair in zip(each.rows, map(file_name_of, each.configurations), strict=True)
    ]
    measured = [scores.columns[key] for key in _MEASURED]
    flags = np.stack([scores.failed, scores.empty, scores.columns["rescaled"] == 1, scores.fitted], axis=-1).view(
        np.uint8
    )
    for case in sorted(study.cases.tolist(), key=study.names.__getitem__):
        attributes = [scores.attributes[case].get(name) for name in scores.attribute_names]
        for row, name in chosen:
            yield [
                study.names[case],
                name,
                *(None if value != value else value for value in (column.item(row, case) for column in measured)),
                *flags[row, case].tolist(),
                scores.errors.get((row, case)),
                scores.derived_from[case] or None,
                *attributes,
            ]


def cases_csv(study: Study) -> Iterator[bytes]:
    scores, header = study.scores, case_header(study)
    texts = chain(
        header,
        study.names,
        (file_name_of(each) for method in study.methods for each in method.configurations),
        scores.errors.values(),
        scores.derived_from,
        *(scores.attribute(name)[0] for name in scores.attribute_names),
    )
    return csv_stream(header, case_rows(study), plain=all(map(str.isascii, texts)))


def summary_csv(study: Study) -> bytes:
    header = ["cases", "by", "group", "method", "metric", "unit", "mean", "sd", "median", "n", "failed", "empty"]
    return csv_bytes(header, _summary_rows(study))


def _summary_rows(study: Study) -> Iterator[list[Value]]:
    for cohort in study.cohorts:
        for subset in [study.whole(cohort), *study.subsets(cohort, study.breakdown)]:
            for method in study.methods:
                lead = [cohort.label, subset.heading and study.breakdown, subset.heading, method.configurations[0].name]
                cases, *tallies = (cell.values[0] for cell in tally_cells(study, method, subset))
                for key, metric in METRICS.items():
                    found = summarise(study.scores.values(method, key, subset.cases))
                    unit = "% of diagonal" if metric.unit == "pixels" else metric.unit
                    yield [*lead, key, unit, found.mean, found.sd, found.median, found.n, *tallies]
                hammoude = study.scores.by_replicate(method, "hammoude", subset.cases)
                gross = gross_error(hammoude, study.options.gross_error)
                yield [*lead, "gross_error", "fraction", gross, None, None, cases, *tallies]

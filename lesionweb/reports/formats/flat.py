"""Results as CSV."""

from collections.abc import Iterator
from itertools import chain

from lesionweb.evaluation.models import Configuration
from lesionweb.reports.study import Study
from segmentation.reports.rows import SUMMARY_HEADER, case_header, case_rows, summary_rows
from segmentation.spreadsheets import csv_bytes, csv_stream


def file_name_of(configuration: Configuration) -> str:
    """What files call a configuration."""
    return f"{configuration.name} ({configuration.replicate})" if configuration.replicate else configuration.name


def cases_csv(study: Study) -> Iterator[bytes]:
    scores, header = study.scores, case_header(study)
    texts = chain(
        header,
        study.names,
        *(method.row_names for method in study.methods),
        scores.errors.values(),
        scores.sources,
        *(scores.attribute(name).values for name in scores.attribute_names),
    )
    return csv_stream(header, case_rows(study), plain=all(map(str.isascii, texts)))


def summary_csv(study: Study) -> bytes:
    return csv_bytes(SUMMARY_HEADER, summary_rows(study))

"""Turn a data frame with the per-case CSV's columns into a table of scores."""

import os
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from segmentation.errors import InputError
from segmentation.metrics.table import METRICS
from segmentation.reports.rows import NUMERIC_COLUMNS, OWN_COLUMNS, case_header, case_rows
from segmentation.results.attributes import attribute_key
from segmentation.results.scores import MEASURED, Contender, Scores, attribute_columns
from segmentation.results.study import Options, Study

type FrameSource = pd.DataFrame | str | os.PathLike[str]

_GUARD = re.compile(r"^'(?=\s*[=+\-@])")


def read_frame(source: FrameSource) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source.reset_index() if {"case", "method"} & set(source.index.names) else source
    return pd.read_csv(source, dtype=str, keep_default_na=False)  # As text, so that the case 007 keeps its zeros.


def frame_of(scores: Scores, *, missing_as_empty: bool) -> pd.DataFrame:
    study = Study(scores, Options(missing_as_empty=missing_as_empty))
    frame = pd.DataFrame(list(case_rows(study)), columns=case_header(study))
    return frame.astype({key: float for key in (*NUMERIC_COLUMNS, "corrected_jaccard") if frame[key].dtype == object})


def texts_of(column: Iterable[object]) -> list[str]:
    """Undo what a CSV and a data frame do to a text: the apostrophe against formulas, NaN for nothing, 55.0 for 55."""
    return [
        _GUARD.sub("", each) if isinstance(each, str) else "" if pd.isna(each) else str(each).removesuffix(".0")
        for each in column
    ]


def scores_from(frame: pd.DataFrame) -> Scores:
    """A case and method that have no row count as missing."""
    if not {"case", "method"} <= set(frame) or not len(frame) or set(frame).isdisjoint(METRICS):
        raise InputError("Scores need rows with the columns case, method and a metric, as `evaluate` gives them.")

    def texts(name: str) -> list[str]:
        return texts_of(frame[name]) if name in frame else [""] * len(frame)

    names, case_of = np.unique(texts("case"), return_inverse=True)
    methods = zip(texts("method"), texts("replicate"), strict=True)
    variants = [(method.removesuffix(f" ({replicate})"), replicate) for method, replicate in methods]
    rows = {variant: row for row, variant in enumerate(dict.fromkeys(variants))}
    cells, shape = (np.array([rows[each] for each in variants]), case_of), (len(rows), len(names))
    if (twice := np.flatnonzero(pd.Series(np.ravel_multi_index(cells, shape)).duplicated())).size:
        method, case = variants[twice[0]][0], names[case_of[twice[0]]]
        raise InputError(f"{method} has two rows for {case}. Give several datasets apart, as a mapping by their names.")

    columns = {key: np.full(shape, np.nan) for key in (*MEASURED, *NUMERIC_COLUMNS)}
    for key in columns.keys() & set(frame):
        try:
            columns[key][cells] = [np.nan if pd.isna(each) or each == "" else float(each) for each in frame[key]]
        except ValueError as error:
            raise InputError(f"The column {key} holds what is no number: {error}") from None
    listed = np.zeros(shape, bool)
    listed[cells] = True
    missing, sizes = (columns["missing"] == 1) | ~listed, np.fmax.reduce(columns["lesion_size"], axis=0)
    scored = ~np.isnan(np.array([columns[key] for key in METRICS])).all(axis=0)
    as_empty = bool((missing & scored).any())
    # A case that has a reference stays in the count, even if every method lacks it.
    scored |= missing & (scored.any(axis=0) | ~np.isnan(sizes)) & (not as_empty)

    first_rows = np.unique(case_of, return_index=True)[1]
    others = {
        attribute_key(str(name).removeprefix("attribute_")): texts(name)
        for name in frame
        if name not in (*OWN_COLUMNS, "failure")
    }
    sources = texts("reference_derived_from")
    stored = columns | {key: columns[key] == 1 for key in ("failed", "empty", "fitted")}
    return Scores(
        _contenders(list(rows)),
        {
            **stored,
            **attribute_columns([{key: each[at] for key, each in others.items() if each[at]} for at in first_rows]),
            "count": len(names),
            "names": names.tolist(),
            "scored": scored,
            "missing": missing,
            "lesion_size": sizes,
            "errors": [],
            "sources": [sources[at] for at in first_rows],
            "derived": np.array([bool(sources[at]) for at in first_rows]),
            "corrected": np.zeros(len(names), bool),
        },
        missing_as_empty=as_empty,
    )


def _contenders(variants: list[tuple[str, str]]) -> tuple[Contender, ...]:
    grouped: dict[str, dict[int, str]] = {}
    for row, (name, replicate) in enumerate(variants):
        grouped.setdefault(name, {})[row] = replicate
    return Contender.listed(grouped)

"""Rank and test the methods of a data frame."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, overload

import pandas as pd

from segmentation.errors import InputError
from segmentation.notebook.frames import FrameSource, read_frame, scores_from
from segmentation.reports import html, text
from segmentation.reports.overview import ROW_HEADER, main_table, overview_headline, overview_rows
from segmentation.reports.sections import comparison_section
from segmentation.reports.verdicts import headline, verdict
from segmentation.results.attributes import Condition
from segmentation.results.overview import Overview, Source
from segmentation.results.selection import Selection, Subset
from segmentation.results.study import Options, Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from segmentation.statistics.subgroups import Gap


@dataclass(frozen=True, repr=False)
class Result:
    """Verdicts on one dataset. It prints every split; its frames and charts are of `test`, or the first."""

    study: Study

    @property
    def verdict(self) -> str:
        return headline(self.study, self.study.cohort)

    @property
    def ranking(self) -> pd.DataFrame:
        """A row for each method, best first."""
        standings, methods = self.study.comparison(self.study.cohort).ranking, self.study.methods
        rows = [_row(each, method=methods[each.method].name) for each in standings]
        return pd.DataFrame(rows, columns=["method", "rank", "mean", "low", "high", "first", "cases"]).astype(
            {"rank": "Int64"}
        )

    @property
    def pairs(self) -> pd.DataFrame:
        """A row for each pair, with `a` the one that has the better mean. It is empty where no verdict is given."""
        study, cohort = self.study, self.study.cohort
        rows = [
            _row(
                each, a=study.methods[each.a].name, b=study.methods[each.b].name, sentence=verdict(study, cohort, each)
            )
            for each in (() if study.withheld(cohort) else study.comparison(cohort).pairs)
        ]
        columns = ["a", "b", "verdict", "difference", "low", "high", "cases", "wins", "ties", "losses"]
        return pd.DataFrame(rows, columns=[*columns, "p_holm", "p_permutation", "p_wilcoxon", "p_t", "sentence"])

    @property
    def breakdown(self) -> pd.DataFrame:
        """A row for each group of `by` and each method, set against the other cases."""
        study, subsets = self.study, self.study.subsets(self.study.cohort, self.study.breakdown)
        return _groups(
            [
                (method.name, study.breakdown, subset, gap)
                for subset, gaps in zip(subsets, study.gaps(study.cohort, subsets, intervals=True), strict=True)
                for method, gap in zip(study.methods, gaps, strict=True)
            ]
        )

    @property
    def weak_spots(self) -> pd.DataFrame:
        """The groups on which a method does worse than chance explains, of all that were tried."""
        spots = [] if self.study.withheld(self.study.cohort) else self.study.weak_spots(self.study.cohort)[0]
        named = [(method.name, by, subset, gap) for method, by, subset, gap in spots]
        return _groups(named).drop(columns=["low", "high"])

    def plot(self, chart: str = "cumulative") -> Figure:
        """Draw `cumulative`, `distribution`, `ranking`, `versus` or `size`, one column of a paper wide."""
        from segmentation.reports.charts.catalogue import find_chart
        from segmentation.reports.charts.drawing import drawn

        with drawn(self.study, self.study.cohort, find_chart(self.study, chart).key) as (figure, _):
            figure.draw_without_rendering()  # Ticks take their style as they are first made.
            return figure

    def to_latex(self) -> str:
        """Return the ranking, pairs and breakdowns as tables that need booktabs and graphicx."""
        from segmentation.reports.latex import floats, fragment

        section = comparison_section(self.study, self.study.cohort)
        tables = (*section.verdicts, *section.subgroups)
        return fragment([each for table in tables for each in floats(table, section.cohort.label)])

    def __repr__(self) -> str:
        return "\n\n".join(text.section_text(comparison_section(self.study, each)) for each in self.study.cohorts)

    def _repr_html_(self) -> str:
        return "".join(html.section_html(comparison_section(self.study, each)) for each in self.study.cohorts)


@dataclass(frozen=True, repr=False)
class DatasetsResult:
    """Methods by datasets."""

    overview: Overview

    @property
    def verdict(self) -> str:
        return overview_headline(self.overview)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each dataset, metric and method, with its test against `ours`."""
        return pd.DataFrame(list(overview_rows(self.overview)), columns=list(ROW_HEADER))

    @property
    def ranking(self) -> pd.DataFrame:
        """Each method's mean rank over the datasets, and its stability."""
        found = self.overview.consensus
        ranks = zip(self.overview.ranked, found.methods, strict=True) if found else ()
        rows = [_row(each, method=name, mean_rank=each.mean) for name, each in ranks]
        frame = pd.DataFrame(rows, columns=["method", "mean_rank", "low", "high", "first"])
        return frame.sort_values("mean_rank", ignore_index=True)

    def to_latex(self) -> str:
        """Return the main table, which needs booktabs and graphicx."""
        from segmentation.reports.latex import floats, fragment

        return fragment(floats(main_table(self.overview), label="tab:results"))

    def __repr__(self) -> str:
        return text.overview_text(self.overview)

    def _repr_html_(self) -> str:
        return html.overview_html(self.overview)


@overload
def compare(scores: FrameSource, metric: str = ..., **choices: Any) -> Result: ...
@overload
def compare(scores: Mapping[str, FrameSource], metric: str | Sequence[str] = ..., **choices: Any) -> DatasetsResult: ...
def compare(  # type: ignore[misc]
    scores: FrameSource | Mapping[str, FrameSource],
    metric: str | Sequence[str] = "jaccard",
    *,
    where: str | Sequence[str] = (),
    by: str = "",
    group: str = "",
    ours: str = "",
    spread: str = "sd",
    include_train_overlap: bool = False,
) -> Result | DatasetsResult:
    """Rank methods by their scores, test each pair, and look for the groups of cases on which each does worst.

    Parameters
    ----------
    scores : DataFrame, path, or a mapping of those by dataset
        What `evaluate` returned, or the site's per-case CSV. Any further column is an attribute of the cases.
    metric : str or list of str, optional
        What to rank by. A table of several datasets may have several; the first ranks.
    where : str or list of str, optional
        Only the cases that meet these conditions, such as ``"split=test"`` or ``"ita<41"``.
    by : str, optional
        The attribute to break down by, or ``"lesion size"``. Numbers are divided into ranges.
    group : str, optional
        The attribute whose cases are not independent, or ``"each case"``. By default, cases that share a ``patient``,
        ``patient_id``, ``lesion`` or ``lesion_id`` are resampled together.
    ours : str, optional
        For several datasets: the method that all others are tested against.
    spread : {"sd", "interval"}, optional
        For several datasets: what stands beside each mean.
    include_train_overlap : bool, optional
        Give verdicts also on cases that a method was fitted on, or whose reference began as its output.

    Returns
    -------
    Result or DatasetsResult
        Either prints its verdicts and tables, and has ``verdict``, ``ranking`` and ``to_latex()``. That of one dataset
        also has the data frames ``pairs``, ``breakdown`` and ``weak_spots``, and ``plot(chart)``; that of a mapping
        has ``table``.

    Examples
    --------
    >>> import pandas as pd
    >>> scores = pd.DataFrame(
    ...     {"case": case, "method": method, "jaccard": base + case / 100}
    ...     for case in range(12)
    ...     for method, base in [("ours", 0.8), ("theirs", 0.7)]
    ... )
    >>> result = segmentation.compare(scores)
    >>> result.verdict
    'ours has the best mean Jaccard, 0.855, and is better than theirs.'
    >>> result.pairs[["a", "b", "wins"]].values.tolist()
    [['ours', 'theirs', 12]]
    """
    metrics = [metric] if isinstance(metric, str) else list(metric)
    selection = Selection([Condition.parse(each) for each in ([where] if isinstance(where, str) else where)])

    def study_of(source: FrameSource) -> Study:
        table = scores_from(read_frame(source))
        chosen = selection.for_dataset(table.attribute_names) if isinstance(scores, Mapping) else selection
        options = Options(
            chosen,
            metrics[0],
            by=by,
            group=group,
            include_train_overlap=include_train_overlap,
            missing_as_empty=table.missing_as_empty,
        )
        study = Study(table, options)
        if not study.cohorts:
            raise InputError(f"No case with a score has {chosen}." if chosen else "No case has a score.")
        study.breakdown, study.grouping  # noqa: B018 - A wrong name is refused here, not when the result is shown.
        return study

    if isinstance(scores, Mapping):
        studies = {str(name): study_of(source) for name, source in scores.items()}
        sources = [Source(study.titled(name), study, study.cohort) for name, study in studies.items()]
        return DatasetsResult(Overview(sources, metrics, ours=ours, spread=spread))
    if ours or metrics[1:]:
        raise InputError('`ours` and several metrics are for a table of datasets. Give the scores as {"name": scores}.')
    return Result(study_of(scores))


def _row(figures: Any, **changes: object) -> dict[str, Any]:
    low, high = figures.interval or (None, None)
    return asdict(figures) | {"low": low, "high": high} | changes


def _groups(gaps: Sequence[tuple[str, str, Subset, Gap]]) -> pd.DataFrame:
    rows = [_row(gap, method=name, by=by, group=subset.heading, gap=gap.difference) for name, by, subset, gap in gaps]
    columns = ["by", "group", "method", "cases", "mean", "low", "high", "rest", "gap", "p", "p_holm"]
    return pd.DataFrame(rows, columns=columns)

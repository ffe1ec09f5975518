"""Draw a chart at its size."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from matplotlib.figure import Figure

from segmentation.reports.charts import plots
from segmentation.reports.charts.canvas import as_file, new_figure
from segmentation.results.cohorts import Cohort
from segmentation.results.study import Study

COLUMN_WIDTH = 3.5
"""One column of a two-column paper, in inches."""

_PLOTS = {
    plot.__name__: plot for plot in (plots.cumulative, plots.distribution, plots.ranking, plots.versus, plots.size)
}


def chart_file(study: Study, cohort: Cohort, key: str, suffix: str) -> bytes:
    with drawn(study, cohort, key) as (figure, _):
        return as_file(figure, suffix)


@contextmanager
def drawn(
    study: Study, cohort: Cohort, key: str, width: float = COLUMN_WIDTH
) -> Iterator[tuple[Figure, list[plots.Spot]]]:
    count = len(study.methods)
    with_legend = 2.6 + 0.15 * math.ceil(count / plots.legend_columns(study.methods))
    height = max(with_legend, 0.6 + 0.27 * count) if key in ("distribution", "ranking") else with_legend
    if key == "ranking":
        study.comparison(cohort)  # Before the canvas is taken, so that other charts need not wait for it.
    with new_figure(width, 3.2 if key == "versus" else height) as figure:
        yield figure, _PLOTS[key](figure.add_subplot(), study, cohort)

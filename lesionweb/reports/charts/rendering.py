"""Draw a chart as a file, or for a page with its clickable places."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape

import numpy as np
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lesionweb.evaluation.cohorts import Cohort
from lesionweb.reports.charts import plots
from lesionweb.reports.charts.canvas import as_file, as_markup, new_figure
from lesionweb.reports.study import Study
from lesionweb.reports.tables.cells import printable

COLUMN_WIDTH = 3.5
"""One column of a two-column paper, in inches."""

_PAGE_WIDTH = 3.8
_POINTS_PER_INCH = 72

_PLOTS = {
    plot.__name__: plot for plot in (plots.cumulative, plots.distribution, plots.ranking, plots.versus, plots.size)
}


@dataclass(frozen=True)
class Drawing:
    """The inside of an SVG element, and its size."""

    markup: SafeString
    width: float
    height: float


def chart_file(study: Study, cohort: Cohort, key: str, suffix: str) -> bytes:
    with _drawn(study, cohort, key, COLUMN_WIDTH) as (figure, _):
        return as_file(figure, suffix)


def chart_drawing(study: Study, cohort: Cohort, key: str) -> Drawing:
    def draw() -> Drawing:
        with _drawn(study, cohort, key, _PAGE_WIDTH) as (figure, spots):
            markup = as_markup(figure)
            width, height = (figure.get_size_inches() * _POINTS_PER_INCH).tolist()
            links = "".join(_link(study, spot, figure.axes[0], width, height) for spot in spots)
        return Drawing(mark_safe(f'<g aria-hidden="true">{markup}</g><g class="spots">{links}</g>'), width, height)

    options = study.options
    return study.remember(draw, cohort, key, cohort.key, options.a, options.b, options.group, options.case_filter)


@contextmanager
def _drawn(study: Study, cohort: Cohort, key: str, width: float) -> Iterator[tuple[Figure, list[plots.Spot]]]:
    count = len(study.methods)
    with_legend = 2.6 + 0.15 * math.ceil(count / plots.legend_columns(study.methods))
    height = max(with_legend, 0.6 + 0.27 * count) if key in ("distribution", "ranking") else with_legend
    if key == "ranking":
        study.comparison(cohort)  # Before the canvas is taken, so that other charts need not wait for it.
    with new_figure(width, 3.2 if key == "versus" else height) as figure:
        yield figure, _PLOTS[key](figure.add_subplot(), study, cohort)


def _link(study: Study, spot: plots.Spot, axes: Axes, width: float, height: float) -> str:
    corners = (axes.transData - axes.figure.transFigure).transform(np.column_stack([spot.x, spot.y]))
    (left, bottom), (right, top) = corners * (width, -height) + (0, height)
    if spot.x[0] == spot.x[1]:
        shape = f'<circle cx="{left:.1f}" cy="{top:.1f}" r="{2 if spot.case_id else 4}"/>'
    else:
        shape = f'<rect x="{left:.1f}" y="{top:.1f}" width="{right - left:.1f}" height="{bottom - top:.1f}"/>'
    if spot.case_id:
        address = f"{reverse('review:case', args=[spot.case_id])}?run={study.run.pk}"
    else:
        address = f"{reverse('review:gallery', args=[study.run.pk])}?{spot.gallery_query}"
    return f'<a href="{escape(address)}" aria-label="{escape(printable(spot.text))}" tabindex="-1">{shape}</a>'

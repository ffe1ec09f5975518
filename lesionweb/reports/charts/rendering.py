"""Draw a chart for a page, with its clickable places."""

import hashlib
from dataclasses import dataclass
from html import escape
from typing import cast

import numpy as np
from django.core.cache import cache
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe
from matplotlib.axes import Axes

from lesionweb.reports.study import Study
from segmentation.reports.cells import printable
from segmentation.reports.charts import plots
from segmentation.reports.charts.canvas import as_markup
from segmentation.reports.charts.drawing import drawn
from segmentation.results.cohorts import Cohort

_PAGE_WIDTH = 3.8
_POINTS_PER_INCH = 72


@dataclass(frozen=True)
class Drawing:
    """The inside of an SVG element, and its size."""

    markup: SafeString
    width: float
    height: float


def chart_drawing(study: Study, cohort: Cohort, key: str) -> Drawing:
    def draw() -> Drawing:
        with drawn(study, cohort, key, _PAGE_WIDTH) as (figure, spots):
            markup = as_markup(figure)
            width, height = (figure.get_size_inches() * _POINTS_PER_INCH).tolist()
            links = "".join(_link(study, spot, figure.axes[0], width, height) for spot in spots)
        return Drawing(mark_safe(f'<g aria-hidden="true">{markup}</g><g class="spots">{links}</g>'), width, height)

    view = repr((study.run.cache_key, key, study.options)).encode() + cohort.cases.tobytes()
    return cast(Drawing, cache.get_or_set(f"chart-{hashlib.sha256(view).hexdigest()}", draw))


def _link(study: Study, spot: plots.Spot, axes: Axes, width: float, height: float) -> str:
    corners = (axes.transData - axes.figure.transFigure).transform(np.column_stack([spot.x, spot.y]))
    (left, bottom), (right, top) = corners * (width, -height) + (0, height)
    if spot.x[0] == spot.x[1]:
        shape = f'<circle cx="{left:.1f}" cy="{top:.1f}" r="{4 if spot.case is None else 2}"/>'
    else:
        shape = f'<rect x="{left:.1f}" y="{top:.1f}" width="{right - left:.1f}" height="{bottom - top:.1f}"/>'
    if spot.case is not None:
        address = f"{reverse('review:case', args=[study.scores.case_ids[spot.case]])}?run={study.run.pk}"
    else:
        address = f"{reverse('review:gallery', args=[study.run.pk])}?{spot.gallery_query}"
    return f'<a href="{escape(address)}" aria-label="{escape(printable(spot.text))}" tabindex="-1">{shape}</a>'

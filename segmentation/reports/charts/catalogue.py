"""Which charts there are. Pages list them from here without loading Matplotlib."""

from dataclasses import dataclass

from segmentation.errors import InputError
from segmentation.results.cohorts import Cohort
from segmentation.results.study import Study

PICTURE_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}

MOST_CASES = 12
"""In one figure of cases × methods."""


@dataclass(frozen=True)
class Chart:
    key: str
    title: str
    caption: str


def charts_of(study: Study, cohort: Cohort) -> list[Chart]:
    metric, (a, b) = study.metric, study.rivals(cohort)
    side = "above" if metric.higher_is_better else "below"
    charts = [
        Chart(
            "cumulative", "Cumulative percentage", f"The share of cases whose {metric.label} is at or {side} a value."
        ),
        Chart("distribution", "Distributions", "How many cases fall in each range, on one scale for every method."),
        Chart("ranking", "Means", "Each method's mean, with its 95% bootstrap interval where there are enough cases."),
        Chart(
            "versus", "Case by case", f"Each point is a case. {side.capitalize()} the line, {a.label} beats {b.label}."
        ),
        Chart(
            "size", "By lesion size", f"Lines join each method's means in bands of size. Points are cases of {a.label}."
        ),
    ]
    return [chart for chart in charts if chart.key != "versus" or a is not b]


def find_chart(study: Study, key: str) -> Chart:
    """Return the chart called `key`, or by default the first."""
    charts = {chart.key: chart for chart in charts_of(study, study.cohort)}
    if key and key not in charts:
        raise InputError(f"There is no chart {key!r} here. Choose from: {', '.join(charts)}.")
    return charts[key or next(iter(charts))]

"""The drawing of each chart. Each returns the places that open cases when clicked."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, NullLocator

from segmentation.reports.charts.canvas import INK, PAPER, label
from segmentation.reports.charts.scales import Bin, Scale, bins_between, metric_scale
from segmentation.reports.palette import pen_of
from segmentation.results.attributes import Flags
from segmentation.results.cohorts import Cohort
from segmentation.results.scores import Contender
from segmentation.results.selection import describe_range, term, within
from segmentation.results.study import Study
from segmentation.statistics.summaries import Values, cumulative_curve, summarise
from segmentation.wording import counted

MOST_POINTS = 1000
"""Beyond this, points are drawn as one picture, and only those that stand clearest can be clicked one by one."""

_SIZE_EDGES = [0, 1, 2, 5, 10, 20, 50, 100.0]
_SMALLEST_SIZE = 0.5


@dataclass(frozen=True)
class Spot:
    """A range, or a point if its ends meet, in the chart's own units. It opens the gallery or a case."""

    x: tuple[float, float]
    y: tuple[float, float]
    text: str
    gallery_query: str = ""
    case: int | None = None
    """Its place in the table of scores."""


def cumulative(axes: Axes, study: Study, cohort: Cohort) -> list[Spot]:
    scale, upwards = metric_scale(study, cohort), study.metric.higher_is_better
    spots: list[Spot] = []
    marked: list[Spot] = []  # Last, so that where curves meet, a click goes to the one whose marker is there.
    for place, method in enumerate(study.methods):
        values = study.values(method, cohort)
        thresholds, shares = cumulative_curve(values, higher_is_better=upwards)
        x = [0, *thresholds, max(scale.top, thresholds.max(initial=0))]
        y = [100, *shares, 0] if upwards else [0, *shares, 100]
        style = _line(method)
        axes.step(x, y, where="pre" if upwards else "post", **style)[0].set_marker("")
        known = max(1, summarise(values).n)
        ticks = [each.start for each in scale.bins(20)[1:]]
        ranges = [(tick, np.inf) if upwards else (0.0, tick) for tick in ticks]
        counts = [int(within(values, *ends).sum()) for ends in ranges]
        heights = [100 * count / known for count in counts]
        axes.plot(ticks, heights, **style)[0].set(linestyle="", markevery=(place % 4, 4))
        for at, (tick, height, count, ends) in enumerate(zip(ticks, heights, counts, ranges, strict=True)):
            text = f"{method.label}: {counted(count, 'case')} ({height:.0f}%), {describe_range(*ends)}"
            link = study.whole(cohort).link(term("score", method.pk, study.metric.key, *ends))
            (marked if at % 4 == place % 4 else spots).extend(
                [Spot((tick, tick), (height, height), text, link)] * bool(count)
            )
    axes.set(xlim=scale.limits, ylim=(-1.5, 101.5), xlabel=scale.label)
    axes.set_ylabel(f"Cases at or {'above' if upwards else 'below'} it (%)")
    _legend(axes, study, cohort)
    return [*spots, *marked]


def distribution(axes: Axes, study: Study, cohort: Cohort) -> list[Spot]:
    scale, methods, spots = metric_scale(study, cohort), study.ranked(cohort), []
    bins = scale.bins(20)
    scores = [study.values(method, cohort) for method in methods]
    counts = np.array([[within(values, each.start, each.limit).sum() for each in bins] for values in scores])
    heights = 0.8 * counts / max(1, counts.max())
    for row, (method, values) in enumerate(zip(methods, scores, strict=True)):
        edges = [0, *(each.end for each in bins)]
        axes.stairs(heights[row] - row, edges, baseline=-row, fill=True, color=pen_of(method).colour, linewidth=0)
        found = summarise(values)
        if found.mean is not None and found.median is not None:
            axes.plot([min(found.median, scale.top)] * 2, [-row, 0.8 - row], color=INK, linewidth=0.8)
            axes.plot(min(found.mean, scale.top), -row, "o", color=INK, markerfacecolor=PAPER, markeredgewidth=0.8)
        for each, count in zip(bins, counts[row], strict=True):
            text = f"{method.label}: {counted(count, 'case')}, {describe_range(each.start, each.limit)}"
            link = study.whole(cohort).link(_score_term(study, method, each))
            spots += [Spot((each.start, each.end), (-row, 0.85 - row), text, link)] * bool(count)
    _name_rows(axes, _names(study, cohort, methods), offset=0.3)
    axes.set(xlim=scale.limits, ylim=(0.8 - len(methods), 0.9), xlabel=scale.label)
    _mark_overflow(axes.xaxis, scale)
    axes.plot([], [], "o", color=INK, markerfacecolor=PAPER, markeredgewidth=0.8, label="mean")
    axes.plot([], [], "|", color=INK, markersize=7, markeredgewidth=0.8, label="median")
    axes.figure.legend(loc="outside lower center", ncols=2, handlelength=1)
    return spots


def ranking(axes: Axes, study: Study, cohort: Cohort) -> list[Spot]:
    standings = [each for each in study.comparison(cohort).ranking if each.mean is not None]
    methods = [study.methods[each.method] for each in standings]
    for row, (method, standing) in enumerate(zip(methods, standings, strict=True)):
        pen = pen_of(method)
        if standing.interval:
            axes.plot(standing.interval, [-row, -row], color=pen.colour, linewidth=1.6, solid_capstyle="round")
        fill = pen.colour if standing.rank else PAPER
        axes.plot(standing.mean or 0, -row, pen.marker, color=pen.colour, markerfacecolor=fill, markersize=5)
    _name_rows(axes, _names(study, cohort, methods))
    axes.locator_params(axis="x", nbins=5)
    axes.set(ylim=(0.4 - max(1, len(methods)), 0.6), xlabel=f"Mean {study.metric.summary_label}")
    everything = Bin(0, np.inf, np.inf)
    return [
        Spot(
            axes.get_xlim(),
            (-row - 0.4, 0.4 - row),
            f"{method.label}: all cases, the worst first",
            study.whole(cohort).link(_score_term(study, method, everything)),
        )
        for row, method in enumerate(methods)
    ]


def versus(axes: Axes, study: Study, cohort: Cohort) -> list[Spot]:
    scale, (a, b) = metric_scale(study, cohort), study.rivals(cohort)
    x, y = study.values(b, cohort), study.values(a, cohort)
    axes.plot([0, scale.top], [0, scale.top], color=INK, linewidth=0.6, dashes=(4, 3))
    _scatter(axes, scale.clip(x), scale.clip(y), a)
    axes.set(xlim=scale.limits, ylim=scale.limits)
    axes.set(xlabel=f"{label(b.label)}\n{scale.label}", ylabel=f"{label(a.label)}\n{scale.label}")
    _mark_overflow(axes.xaxis, scale)
    _mark_overflow(axes.yaxis, scale)
    columns = [(each, within(x, each.start, each.limit), _score_term(study, b, each)) for each in scale.bins(10)]
    return [
        *_cells(study, cohort, columns, a, scale),
        *_points(study, cohort, scale.clip(x), scale.clip(y), {a.label: y, b.label: x}),
    ]


def size(axes: Axes, study: Study, cohort: Cohort) -> list[Spot]:
    scale, (a, _) = metric_scale(study, cohort), study.rivals(cohort)
    sizes, y = study.scores.lesion_sizes[cohort.cases], study.values(a, cohort)
    x = np.maximum(sizes, _SMALLEST_SIZE)
    _scatter(axes, x, scale.clip(y), a, faint=True)
    columns = [
        (Bin(max(each.start, _SMALLEST_SIZE), each.end, each.limit), inside, term("size", each.start, each.limit))
        for each in bins_between(_SIZE_EDGES)
        if (inside := within(sizes, each.start, each.limit)).any()
    ]
    middles = [np.median(x[inside]) for _, inside, _ in columns]
    for method in study.methods:
        means = [summarise(study.values(method, cohort)[inside]).mean for _, inside, _ in columns]
        axes.plot(middles, scale.clip(np.array(means, dtype=float)), **_line(method))
    axes.set(xscale="log", xlim=(0.9 * _SMALLEST_SIZE, 110), xlabel="Lesion size (% of image)")
    axes.set_xticks(
        [_SMALLEST_SIZE, *_SIZE_EDGES[1:]], [f"≤{_SMALLEST_SIZE}", *(f"{edge:g}" for edge in _SIZE_EDGES[1:])]
    )
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(ylim=scale.limits, ylabel=scale.label)
    _mark_overflow(axes.yaxis, scale)
    _legend(axes, study, cohort)
    return [*_cells(study, cohort, columns, a, scale), *_points(study, cohort, x, scale.clip(y), {a.label: y})]


def legend_columns(methods: list[Contender]) -> int:
    longest = max(len(label(method.label)) for method in methods)
    return min(len(methods), 3 if longest <= 10 else 2 if longest <= 20 else 1)


def _line(method: Contender) -> dict[str, Any]:
    pen = pen_of(method)
    return {"color": pen.colour, "linestyle": (0, pen.dashes) if pen.dashes else "-", "marker": pen.marker}


def _names(study: Study, cohort: Cohort, methods: list[Contender], longest: int = 36) -> list[str]:
    """A chart travels without its table, so it says itself which methods lack cases."""
    counts = (int(np.sum(~study.scores.absent(method, cohort.cases))) for method in methods)
    return [
        label(method.label, longest) + f" (n={count:,})" * (count < len(cohort.cases))
        for method, count in zip(methods, counts, strict=True)
    ]


def _legend(axes: Axes, study: Study, cohort: Cohort) -> None:
    methods = study.methods
    handles = [axes.plot([], [], **_line(method))[0] for method in methods]
    # The space keeps Matplotlib from hiding a name that starts with an underscore.
    names = [f" {name}" for name in _names(study, cohort, methods, 44)]
    axes.figure.legend(handles, names, loc="outside lower center", ncols=legend_columns(methods), handletextpad=0.3)


def _name_rows(axes: Axes, names: list[str], offset: float = 0) -> None:
    axes.set_yticks(offset - np.arange(len(names)), [textwrap.fill(name, 19) for name in names], fontsize=7)
    axes.tick_params(axis="y", length=0)
    axes.grid(visible=False, axis="y")
    axes.spines["left"].set_visible(False)


def _mark_overflow(axis: Axis, scale: Scale) -> None:
    axis.set_ticks(np.linspace(0, scale.top, 6))
    axis.set_major_formatter(
        FuncFormatter(lambda value, _: "≥" * bool(scale.overflows and np.isclose(value, scale.top)) + f"{value:g}")
    )


def _scatter(axes: Axes, x: Values, y: Values, method: Contender, *, faint: bool = False) -> None:
    crowded = len(x) > MOST_POINTS
    opacity = min(0.8, 12 / np.sqrt(len(x))) * (0.5 if faint else 1)
    colour, diameter = pen_of(method).colour, 1.8 if crowded else 2.8
    axes.plot(x, y, "o", color=colour, markersize=diameter, markeredgewidth=0, alpha=opacity, rasterized=crowded)


def _cells(
    study: Study, cohort: Cohort, columns: list[tuple[Bin, Flags, str]], method: Contender, scale: Scale
) -> list[Spot]:
    values, spots = study.values(method, cohort), []
    for row in scale.bins(10):
        in_row = within(values, row.start, row.limit)
        for column, in_column, column_term in columns:
            if count := int(np.sum(in_row & in_column)):
                link = study.whole(cohort).link(column_term, _score_term(study, method, row))
                spots.append(Spot((column.start, column.end), (row.start, row.end), counted(count, "case"), link))
    return spots


def _points(study: Study, cohort: Cohort, x: Values, y: Values, scores: dict[str, Values]) -> list[Spot]:
    drawn = np.flatnonzero(~np.isnan(x + y))
    squares = np.rint(50 * np.column_stack([x, y])[drawn] / np.fmax.reduce([x, y], axis=1).clip(1e-9))
    _, square_of, crowds = np.unique(squares, axis=0, return_inverse=True, return_counts=True)
    clearest = drawn[np.sort(np.argsort(crowds[square_of], kind="stable")[:MOST_POINTS])]
    return [
        Spot(
            (x[at], x[at]),
            (y[at], y[at]),
            f"{study.names[case]}: {', '.join(f'{name} {values[at]:.3f}' for name, values in scores.items())}",
            case=int(case),
        )
        for at, case in zip(clearest, cohort.cases[clearest], strict=True)
    ]


def _score_term(study: Study, method: Contender, scores: Bin) -> str:
    return term("score", method.pk, study.metric.key, scores.start, scores.limit)

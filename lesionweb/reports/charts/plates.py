"""The figure of chosen cases × methods that papers print."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from PIL import Image

from lesionweb.datasets.cases.photos import case_pixels
from lesionweb.evaluation.models import Result, RunCase
from lesionweb.reports.study import Study
from segmentation.errors import InputError
from segmentation.outlines import Outline
from segmentation.reports.cells import rounded
from segmentation.reports.charts.canvas import RULE, as_file, label, new_figure
from segmentation.reports.charts.catalogue import MOST_CASES
from segmentation.reports.summaries import pattern_of
from segmentation.results.cohorts import Cohort

_WIDEST, _PANEL, _MOST_ACROSS = 7.2, 1.7, 6
_PANEL_ASPECT, _PHOTO_SIDE = 0.75, 1500
_MARGIN = 0.3
"""The skin shown on each side of a lesion, as a share of its size. Results that spill over must be seen to."""
_NARROWEST = 0.25
"""The least share of a photo's width that is shown."""
_REFERENCE = {"color": "#f0231a", "dashes": (3, 1.5), "linewidth": 1.0}
_RESULT = {"color": "#0a5cff", "linewidth": 1.0}


def telling_cases(study: Study, cohort: Cohort) -> list[tuple[int, str]]:
    """Return the best, median and worst case by the methods' mean score, each with that word."""
    values = np.ma.masked_invalid(study.table(cohort)[0])
    means = study.metric.sign * values.mean(axis=0).filled(np.nan)
    known = ~np.isnan(means)
    ordered = cohort.cases[known][np.argsort(-means[known], kind="stable")].tolist()
    places = {len(ordered) // 2: "Median", len(ordered) - 1: "Worst", 0: "Best"} if ordered else {}
    return [(ordered[place], word) for place, word in sorted(places.items())]


def named_cases(study: Study, typed: str) -> list[tuple[int, str]]:
    """Find cases by their names, typed one to a line or with commas between."""
    known = {name.casefold(): case for case, name in enumerate(study.names)}
    known |= {name: case for case, name in enumerate(study.names)}
    lines = (line.strip() for line in typed.splitlines())
    names = [name.strip() for line in lines for name in ([line] if line in known else line.split(",")) if name.strip()]
    if len(names) > MOST_CASES:
        raise InputError(f"A figure holds at most {MOST_CASES} cases; {len(names)} were named.")
    if unknown := [name for name in names if name not in known and name.casefold() not in known]:
        raise InputError(f"This run has no case called {unknown[0]!r}.")
    return [(known[name if name in known else name.casefold()], "") for name in names]


def plate(study: Study, cases: Sequence[tuple[int, str]], suffix: str) -> bytes:
    """Draw each lesion, cropped, and beside it each method's outline with the reference's. Long rows wrap."""
    if not cases:
        raise InputError(f"No case here has a value for {study.metric.label}. Name the cases to draw.")
    ids = [int(study.scores.run_case_ids[case]) for case, _ in cases]
    run_cases = RunCase.objects.select_related("case", "reference").in_bulk(ids)
    results = Result.objects.filter(run_case__in=ids).values_list("run_case", "configuration", "prediction__outline")
    outlines = {(run_case, configuration): outline for run_case, configuration, outline in results}

    count = len(study.methods)
    bands = math.ceil(count / (_MOST_ACROSS - 1))
    across = 1 + math.ceil(count / bands)
    side = min(_PANEL, _WIDEST / across)
    cell_height = _PANEL_ASPECT * side + 0.36
    height = cell_height * bands * len(cases) + 0.25
    with new_figure(side * across, height) as figure:
        figure.set_layout_engine("none")
        for number, ((case, word), pk) in enumerate(zip(cases, ids, strict=True)):
            run_case = run_cases[pk]
            photo, reference = _photo(run_case), run_case.reference.outline if run_case.reference else []
            title = "\n".join(filter(None, [word, label(run_case.case.name, round(17 * side))]))
            panels: list[tuple[int, int, str, Outline, Outline]] = [(0, 0, title, [], [])]
            for place, method in enumerate(study.methods):
                row = int(np.argmin(study.scores.missing[list(method.rows), case]))  # The first that has the case.
                outline = outlines.get((pk, method.ids[row]))
                value = study.scores.by_replicate(method, study.metric.key, np.array([case]))[row, 0]
                score = (
                    ("missing" if study.scores.missing[method.rows[row], case] else "failed")
                    if outline is None
                    else rounded(None if np.isnan(value) else value, pattern_of(study.metric))
                )
                name = label(f"{method.configurations[row]}" if method.rows[1:] else method.label, round(30 * side))
                band, column = divmod(place, across - 1)
                title = textwrap.fill(f"{name}: {score}", round(19 * side))
                panels.append((band, column + 1, title, reference, outline or []))
            aspect = run_case.case.height / run_case.case.width
            window = _window(reference or [ring for panel in panels for ring in panel[4]], aspect)
            for band, column, title, *rings in panels:
                bottom = height - cell_height * (number * bands + band + 1)
                axes = figure.add_axes(((column + 0.02) / across, bottom / height, 0.96 / across, 0.73 * side / height))
                _panel(axes, photo, aspect, title, *rings)
                axes.set(xlim=window[:2], ylim=window[2:])
        handles = [Line2D([], [], **style) for style in (_REFERENCE, _RESULT)]  # type: ignore[arg-type]
        names = ["Reference", f"Result, with its {study.metric.summary_label}"]
        figure.legend(handles, names, loc="lower center", ncols=2, borderaxespad=0)
        return as_file(figure, suffix)


def _window(outline: Outline, aspect: float) -> tuple[float, float, float, float]:
    """Return the left, right, bottom and top of a view round the lesion, shaped like a panel if the photo allows."""
    if not outline:
        return 0, 1, 1, 0
    points = np.concatenate(outline).reshape(-1, 2)
    low, high, shape = points.min(axis=0), points.max(axis=0), np.array([1, _PANEL_ASPECT / aspect])
    size = np.minimum(1, shape * max(_NARROWEST, *((high - low) * (1 + 2 * _MARGIN) / shape)))
    left, top = np.clip((low + high - size) / 2, 0, 1 - size).tolist()
    return left, left + size[0], top + size[1], top


def _photo(run_case: RunCase) -> Image.Image:
    try:
        return Image.fromarray(case_pixels(run_case.case, _PHOTO_SIDE))
    except InputError:
        return Image.new("RGB", (1, 1), RULE)  # The outlines and scores still stand.


def _panel(axes: Axes, photo: Image.Image, aspect: float, title: str, reference: Outline, result: Outline) -> None:
    axes.imshow(photo, extent=(0, 1, 1, 0), aspect=aspect)
    halo = [withStroke(linewidth=1.7, foreground="white", alpha=0.6)]  # In grey, a line can match the skin.
    for outline, style in ((result, _RESULT), (reference, _REFERENCE)):
        for ring in outline:
            closed = [*ring, *ring[:2]]
            axes.add_line(Line2D(closed[::2], closed[1::2], path_effects=halo, **style))  # type: ignore[arg-type]
    axes.set_title(title, fontsize=6.5, pad=2.5)
    axes.set_axis_off()

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.cases.filters import tags_in
from lesionweb.reports.agreement import agreement_tables
from lesionweb.reports.formats import FORMATS
from lesionweb.reports.study import Study
from lesionweb.reports.views.asking import shown_study
from segmentation.metrics.table import METRICS
from segmentation.reports.charts.catalogue import MOST_CASES, PICTURE_TYPES, charts_of, find_chart
from segmentation.reports.palette import pen_of
from segmentation.reports.published import published_tables
from segmentation.reports.sections import comparison_section
from segmentation.reports.summaries import cohort_notes, corrected_tables, metric_tables, spread_tables
from segmentation.results.selection import EACH_TAG, LESION_SIZE, term
from segmentation.results.study import EACH_CASE

_ALWAYS_SHOWN = ("q", "where", "tag", "method", "flattering", "missing")


def tables(request: UserRequest, pk: int) -> HttpResponse:
    study = shown_study(request, pk)
    sections = [
        (
            cohort,
            cohort_notes(study, cohort),
            [
                *metric_tables(study, cohort),
                *corrected_tables(study, cohort),
                *spread_tables(study, cohort),
                *agreement_tables(study, cohort),
                *metric_tables(study, cohort, study.breakdown),
                *published_tables(study, cohort),
            ],
        )
        for cohort in study.cohorts
    ]
    return _page(request, study, "tables", ["by", "gross"], {"sections": sections, "live": True})


def charts(request: UserRequest, pk: int) -> HttpResponse:
    study = shown_study(request, pk)
    context = _charts_context(study) if study.cohorts else {}
    return _page(request, study, "charts", ["cohort", "metric", "a", "b"], context)


def compare(request: UserRequest, pk: int) -> HttpResponse:
    study, context = shown_study(request, pk), {}
    if study.cohorts:
        (a, b), whole, metric = study.rivals(study.cohort), study.whole(study.cohort), study.metric.key
        galleries = [
            (f"Where {x.label} beats {y.label} most", whole.link(term("beats", x.pk, y.pk, metric)))
            for x, y in ((a, b), (b, a))
            if x is not y
        ]
        galleries.append(("Where all fail", whole.link(term("fail", *(each.pk for each in study.methods)))))
        section = comparison_section(study, study.cohort, agreement_tables(study, study.cohort))
        context = _charts_context(study) | {"section": section, "galleries": galleries}
        # One chart leads: the best two case by case, or a lone method's distribution.
        context["charts"] = [find_chart(study, "distribution" if a is b else "versus")]
    return _page(request, study, "compare", ["cohort", "metric", "by", "group", "a", "b"], context)


def downloads(request: UserRequest, pk: int) -> HttpResponse:
    study = shown_study(request, pk)
    context = {"formats": FORMATS, "most_cases": MOST_CASES} | (_charts_context(study) if study.cohorts else {})
    return _page(request, study, "downloads", ["cohort", "metric", "by"], context)


def drawing(request: UserRequest, pk: int) -> HttpResponse:
    from lesionweb.reports.charts.rendering import chart_drawing

    study = shown_study(request, pk)
    chart = find_chart(study, request.GET.get("chart", ""))
    context = {"chart": chart, "drawing": chart_drawing(study, study.cohort, chart.key)}
    return render(request, "reports/chart_grid.html#drawing", context)


def _charts_context(study: Study) -> dict[str, Any]:
    cohort = study.cohort
    return {
        "charts": charts_of(study, cohort),
        "rivals": dict(zip("ab", study.rivals(cohort), strict=True)),
        "notes": cohort_notes(study, cohort),
        "suffixes": PICTURE_TYPES,
    }


def _page(request: UserRequest, study: Study, name: str, fields: list[str], context: dict[str, Any]) -> HttpResponse:
    """Render a page whose form has `fields`. It carries the reader's other choices along unseen."""
    run, options = study.run, study.options
    choices = [(key, value) for key, values in request.GET.lists() for value in values]
    shared = {
        "run": run,
        "study": study,
        "case_filter": options.case_filter,
        "facets": study.privacy.public(dict(run.facets)).items(),
        "tags": (tags := tags_in(run.dataset)),
        "fields": fields,
        "choices": choices,
        "unseen": [pair for pair in choices if pair[0] not in [*fields, *_ALWAYS_SHOWN]],
        "metrics": METRICS.values(),
        "contenders": [(each, pen_of(each).colour, each in study.methods) for each in study.scores.contenders],
        "breakdowns": [LESION_SIZE, *study.scores.attribute_names, *[EACH_TAG] * bool(tags)],
        "groupings": [EACH_CASE, *study.scores.attribute_names],
        "any_train_overlap": any(
            each.any() for each in (study.scores.derived, study.scores.corrected, study.scores.fitted)
        ),
        "any_missing": study.scores.missing.any(),
        "gallery": reverse("review:gallery", args=[run.pk]),
    }
    return render(request, f"reports/{name}.html", shared | context)

"""Choose runs, and see them in one table."""

from itertools import groupby
from operator import attrgetter
from typing import Any

from django.db.models import F, Q, Window
from django.db.models.functions import RowNumber
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import render

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import datasets_for
from lesionweb.datasets.activity import record
from lesionweb.evaluation.models import Run
from lesionweb.evaluation.runs.services import get_run
from lesionweb.evaluation.scores.tabulating import contenders_of
from lesionweb.reports.formats import OVERVIEW_FORMATS
from lesionweb.reports.options import Options
from lesionweb.reports.overview import MOST_RUNS, RunsOverview
from lesionweb.reports.views.asking import asked_choice
from lesionweb.web.responses import download
from segmentation.errors import InputError
from segmentation.metrics.table import METRICS
from segmentation.reports.overview import overview_headline, overview_notes, overview_tables
from segmentation.results.overview import DEFAULT_METRICS

RUNS_OFFERED = 5
"""Of each dataset, the newest."""


def asked_runs(request: UserRequest) -> list[Run]:
    ids = list(dict.fromkeys(request.GET.getlist("run")))[: MOST_RUNS + 1]
    if not all(pk.isdecimal() for pk in ids):
        raise Http404
    return [get_run(request.user, int(pk)) for pk in ids]


def asked_overview(request: UserRequest, runs: list[Run], ours: str) -> RunsOverview:
    query = request.GET
    options, spread = Options.from_query(query), query.get("spread") or "sd"
    return RunsOverview(
        runs, options, metrics=query.getlist("metric"), methods=options.methods, ours=ours, spread=spread
    )


def page(request: UserRequest) -> HttpResponse:
    runs = asked_runs(request)
    ended = Run.objects.filter(dataset__in=datasets_for(request.user), state=Run.State.FINISHED).defer("facets")
    newest = ended.annotate(age=Window(RowNumber(), partition_by=F("dataset"), order_by="-pk"))
    offered = newest.filter(Q(age__lte=RUNS_OFFERED) | Q(pk__in=[run.pk for run in runs])).select_related("dataset")
    by_dataset = groupby(offered.order_by("dataset__name", "dataset", "-pk"), attrgetter("dataset"))
    context: dict[str, Any] = {
        "offers": [(dataset, list(its_runs)) for dataset, its_runs in by_dataset],
        "runs": runs,
        "metrics": METRICS.values(),
        "chosen_metrics": request.GET.getlist("metric") or DEFAULT_METRICS,
        "formats": OVERVIEW_FORMATS,
        "unseen": [
            (key, each)
            for key in ("where", "q", "tag", "method", "group", "flattering")
            for each in request.GET.getlist(key)
        ],
    }
    if runs:
        # A method stays chosen in the form after the run that had it is unticked.
        names = {each.name for run in runs for each in contenders_of(run.configurations)}
        ours = request.GET.get("ours", "")
        try:
            overview = asked_overview(request, runs, ours if ours in names else "")
        except InputError as error:
            return render(request, "reports/overview.html", context | {"error": error}, status=400)
        context |= {
            "overview": overview,
            "headline": overview_headline(overview),
            "notes": [*overview.mismatches, *overview_notes(overview)],
            "tables": overview_tables(overview),
            "any_missing": any(study.any_missing for study in overview.studies),
        }
    return render(request, "reports/overview.html", context)


def file(request: UserRequest) -> HttpResponseBase:
    runs, kind = asked_runs(request), OVERVIEW_FORMATS[asked_choice(request, "format", OVERVIEW_FORMATS)]
    content = b"".join(kind.write(asked_overview(request, runs, request.GET.get("ours", ""))))
    for run in runs:
        record(request.user, run.dataset, "exported", f"{kind.ending} with run {run.pk}")
    return download(content, kind.ending, kind.content_type)

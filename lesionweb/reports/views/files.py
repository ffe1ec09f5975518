from collections.abc import Iterable

from django.http import HttpResponseBase

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.activity import record
from lesionweb.datasets.responses import download
from lesionweb.reports.charts.catalogue import PICTURE_TYPES, find_chart
from lesionweb.reports.formats import FORMATS
from lesionweb.reports.formats.flat import file_name_of
from lesionweb.reports.formats.masks import submission_zip
from lesionweb.reports.study import Study
from lesionweb.reports.views.asking import asked_choice, asked_study


def report(request: UserRequest, pk: int) -> HttpResponseBase:
    study, kind = asked_study(request, pk), FORMATS[asked_choice(request, "format", FORMATS)]
    return _send(request, study, kind.write(study), kind.ending, kind.content_type)


def chart(request: UserRequest, pk: int) -> HttpResponseBase:
    from lesionweb.reports.charts.rendering import chart_file

    study, suffix = asked_study(request, pk), asked_choice(request, "format", PICTURE_TYPES)
    key = find_chart(study, request.GET.get("chart", "")).key
    content = chart_file(study, study.cohort, key, suffix)
    return _send(request, study, content, f"{key}-{study.metric.key}.{suffix}", PICTURE_TYPES[suffix])


def figure(request: UserRequest, pk: int) -> HttpResponseBase:
    from lesionweb.reports.charts.plates import named_cases, plate, telling_cases

    study, suffix = asked_study(request, pk), asked_choice(request, "format", PICTURE_TYPES)
    cases = named_cases(study, request.GET.get("cases", "")) or telling_cases(study, study.cohort)
    return _send(request, study, plate(study, cases, suffix), f"figure.{suffix}", PICTURE_TYPES[suffix])


def submission(request: UserRequest, pk: int) -> HttpResponseBase:
    study = asked_study(request, pk)
    configurations = {str(each.pk): each for each in study.run.configurations}
    chosen = configurations[asked_choice(request, "configuration", configurations)]
    content = submission_zip(study, chosen)
    return _send(request, study, content, f"{file_name_of(chosen)[:60]}-submission.zip", "application/zip")


def _send(
    request: UserRequest, study: Study, content: bytes | Iterable[bytes], ending: str, content_type: str
) -> HttpResponseBase:
    run = study.run
    record(request.user, run.dataset, "exported", f"{ending} of run {run.pk}, {study.options.case_filter}")
    return download(content, f"{run.dataset.name[:60]}-run{run.pk}-{ending}", content_type)

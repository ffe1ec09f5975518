from collections.abc import Iterable

from django.http import HttpResponseBase, QueryDict

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.activity import record
from lesionweb.downloads.making import Maker, Tally
from lesionweb.downloads.offering import offer_download
from lesionweb.evaluation.models import Configuration, Run
from lesionweb.reports.formats import FORMATS
from lesionweb.reports.formats.flat import file_name_of
from lesionweb.reports.formats.masks import check_submission, masks_zip, submission_zip
from lesionweb.reports.options import Options
from lesionweb.reports.study import Study
from lesionweb.reports.views.asking import asked_choice, asked_study
from lesionweb.web.responses import download
from segmentation.errors import InputError
from segmentation.reports.charts.catalogue import PICTURE_TYPES, find_chart


def report(request: UserRequest, pk: int) -> HttpResponseBase:
    study, key = asked_study(request, pk), asked_choice(request, "format", FORMATS)
    masks = sum(len(method.configurations) for method in study.methods) if key == "zip" else 1
    return _offer(request, study, report_file, {"key": key}, masks, FORMATS[key].ending, FORMATS[key].content_type)


def report_file(tally: Tally, *, run: int, query: str, key: str) -> Iterable[bytes]:
    study = _study(run, query)
    return masks_zip(study, tally) if key == "zip" else FORMATS[key].write(study)


def chart(request: UserRequest, pk: int) -> HttpResponseBase:
    from segmentation.reports.charts.drawing import chart_file

    study, suffix = asked_study(request, pk), asked_choice(request, "format", PICTURE_TYPES)
    key = find_chart(study, request.GET.get("chart", "")).key
    content = chart_file(study, study.cohort, key, suffix)
    return download(content, _logged_name(request, study, f"{key}-{study.metric.key}.{suffix}"), PICTURE_TYPES[suffix])


def figure(request: UserRequest, pk: int) -> HttpResponseBase:
    from lesionweb.reports.charts.plates import named_cases, plate, telling_cases

    study, suffix = asked_study(request, pk), asked_choice(request, "format", PICTURE_TYPES)
    cases = named_cases(study, request.GET.get("cases", "")) or telling_cases(study, study.cohort)
    return download(
        plate(study, cases, suffix), _logged_name(request, study, f"figure.{suffix}"), PICTURE_TYPES[suffix]
    )


def submission(request: UserRequest, pk: int) -> HttpResponseBase:
    study = asked_study(request, pk)
    configurations = {str(each.pk): each for each in study.run.configurations}
    chosen = configurations[asked_choice(request, "configuration", configurations)]
    check_submission(study)
    ending = f"{file_name_of(chosen)[:60]}-submission.zip"
    return _offer(request, study, submission_file, {"configuration": chosen.pk}, 1, ending, "application/zip")


def submission_file(tally: Tally, *, run: int, query: str, configuration: int) -> Iterable[bytes]:
    return submission_zip(_study(run, query), Configuration.objects.get(pk=configuration), tally)


def _study(run: int, query: str) -> Study:
    if not (found := Run.objects.filter(pk=run).first()):
        raise InputError("The run has been deleted.")
    return Study(found, Options.from_query(QueryDict(query)))


def _offer(
    request: UserRequest, study: Study, maker: Maker, args: dict[str, object], per_case: int, ending: str, kind: str
) -> HttpResponseBase:
    return offer_download(
        request,
        maker,
        {"run": study.run.pk, "query": request.GET.urlencode()} | args,
        dataset=study.run.dataset,
        count=len(study.cases) * per_case,
        filename=_logged_name(request, study, ending),
        content_type=kind,
    )


def _logged_name(request: UserRequest, study: Study, ending: str) -> str:
    run = study.run
    record(request.user, run.dataset, "exported", f"{ending} of run {run.pk}, {study.options.case_filter}")
    incomplete = "-incomplete" * (run.state != run.State.FINISHED)
    return f"{run.dataset.name[:60]}-run{run.pk}{incomplete}-{ending}"

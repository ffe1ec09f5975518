"""Import made-up files as an upload does, with the workers' jobs run in this process."""

from io import BytesIO

from django.conf import settings

from lesionweb.importing.parts import add_file
from lesionweb.importing.services import answer_question, begin_import, start_import
from lesionweb.importing.summary import Summary
from tests.factories import do_all_work


def upload_files(dataset, files, *, method=None, **answers):
    """Upload bytes by their paths and start the import: of predictions, if they are given a `method`'s name."""
    intake = begin_import(dataset=dataset, method=method, answers=answers)
    for path, content in files.items():
        add_file(intake=intake, path=path, file=BytesIO(content))
    start_import(intake=intake)
    return intake


def import_files(dataset, files, **options):
    return worked_on(upload_files(dataset, files, **options))


def worked_on(intake):
    do_all_work()
    intake.refresh_from_db()
    assert not intake.working, intake.job.problem
    return intake


def answer(intake, **answers):
    """Answer an import's only question."""
    (question,) = Summary(intake).questions
    answer_question(intake=question.example.intake, topic=question.topic, group=question.group, answers=answers)
    return worked_on(intake)


def outcomes(intake):
    return dict(intake.items.values_list("path", "state"))


def stored_files():
    return {path for path in settings.MEDIA_ROOT.rglob("*/*/*") if path.is_file()}

from contextlib import suppress
from typing import Annotated, Literal

from django.db import DatabaseError
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from lesionweb.accounts.models import UserRequest
from lesionweb.api.shapes import Page, Paging, Strict, Text, page_of
from lesionweb.datasets.access import get_dataset
from lesionweb.datasets.importing import parts, services
from lesionweb.datasets.importing.summary import Summary
from lesionweb.datasets.models import Import, ImportItem, Role
from lesionweb.evaluation.uploads.services import begin_predictions, check_prediction_name
from lesionweb.jobs.claims import hold_up
from segmentation.errors import InputError

router = Router(tags=["Imports"])
Files = Annotated[list[UploadedFile], File(default_factory=list)]


class Reading(Schema):
    lesion: Text = Field("", description="`white` or `black`: the lesion's colour, for masks that look inverted.")
    labels: Text = Field("", description="For masks with several labels: `all`, or the lesion's, as in `1,2`.")
    drawn_on: Text = Field("", description="`upright` or `stored`: how a rotated photo lay when its mask was made.")


class CaseReading(Reading):
    second_mask: Text = Field("", description="`rater`, `replace`, `prediction` or `skip`, if a case has a mask.")
    name: Text = Field("", description="That rater's or those predictions' name.")


class InParts(Schema):
    in_parts: bool = Field(False, description="Keep the import open for parts of large files, until you start it.")


class CaseUpload(CaseReading, InParts):
    pass


class PredictionUpload(Reading, InParts):
    name: Text = Field(description="What runs call these predictions. A name that was used before gets a new version.")
    threshold: float | None = Field(None, description="Where to cut probability maps; 0.5 by default.")


class Answer(CaseReading, Strict):
    topic: Text
    group: Text = ""


class Question(Schema):
    topic: str = Field(description="The field that answers it.")
    group: str
    count: int
    text: str


class Progress(Schema):
    id: int
    dataset_id: int
    state: Literal["uploading", "working", "asking", "stopped", "done"]
    problem: str = Field(description="Why it is held up, or why it stopped.")
    files: dict[str, int] = Field(description="How many files are in each state.")
    summary: list[str]
    questions: list[Question]


class ImportedFile(Schema):
    path: str
    role: str
    state: str
    reason: str
    case_id: int | None


@router.post("/datasets/{int:pk}/imports", response={202: Progress})
def upload_cases(request: UserRequest, pk: int, upload: Form[CaseUpload], files: Files) -> object:
    """Import photos, masks, tables and archives of them, in any order. Watch the import until it is done."""
    dataset, answers = get_dataset(request.user, pk, Role.EDITOR), upload.model_dump()
    check_prediction_name(answers, dataset)
    return _take(request, services.begin_import(dataset=dataset, user=request.user, answers=answers), files, upload)


@router.post("/datasets/{int:pk}/predictions", response={202: Progress})
def upload_predictions(request: UserRequest, pk: int, upload: Form[PredictionUpload], files: Files) -> object:
    """Import masks or probability maps that are named after cases. Once it is done, `name` works as a method."""
    dataset, answers = get_dataset(request.user, pk, Role.EDITOR), upload.model_dump(exclude={"name"})
    intake = begin_predictions(dataset=dataset, name=upload.name, user=request.user, answers=answers)
    return _take(request, intake, files, upload)


@router.put(
    "/imports/{int:pk}/parts",
    response={204: None},
    openapi_extra={"requestBody": {"content": {"application/octet-stream": {"schema": {"format": "binary"}}}}},
)
def upload_part(request: UserRequest, pk: int, path: Text, size: int, offset: int = 0) -> object:
    """The body is up to 8 MB of the file `path`, which has `size` bytes in all. A part may be sent again."""
    intake, data = services.get_import(request.user, pk), request.read(parts.PART_BYTES + 1)
    parts.add_parts(intake=intake, pieces=[parts.Piece(path, size, offset, len(data))], data=data)
    return Status(204, None)


@router.post("/imports/{int:pk}/start", response={202: Progress})
def start_import(request: UserRequest, pk: int) -> object:
    """Start an import whose parts have all arrived, or try one again that stopped."""
    intake = services.get_import(request.user, pk)
    services.start_import(intake=intake)
    return Status(202, _progress(intake))


@router.get("/imports/{int:pk}", response=Progress)
def watch_import(request: UserRequest, pk: int) -> Progress:
    return _progress(services.get_import(request.user, pk))


@router.get("/imports/{int:pk}/files", response=Page[ImportedFile])
def list_files(request: UserRequest, pk: int, paging: Query[Paging], state: ImportItem.State | None = None) -> object:
    """What became of each file, and why."""
    items = services.get_import(request.user, pk).items.defer("outline", "strays")
    return page_of(request, items.filter(state=state) if state else items, paging)


@router.post("/imports/{int:pk}/answers", response={202: Progress})
def answer_question(request: UserRequest, pk: int, answer: Answer) -> object:
    """Repeat a question's `topic` and `group`, and fill in the field that the topic names."""
    intake, answers = services.get_import(request.user, pk), answer.model_dump()
    check_prediction_name(answers, intake.dataset)
    for question in Summary(intake).questions:
        if (question.topic, question.group) == (answer.topic, answer.group):
            asking = question.example.intake  # It may be an earlier import, whose masks were waiting for these photos.
            services.answer_question(
                intake=asking, topic=answer.topic, group=answer.group, answers=answers, user=request.user
            )
            intake.refresh_from_db()
            return Status(202, _progress(intake))
    raise InputError("The import has no such question.")


@router.post("/imports/{int:pk}/discard", response={204: None})
def discard_import(request: UserRequest, pk: int) -> object:
    """Stop an import and drop what it has not placed. Cases and references that it made stay."""
    services.discard_import(intake=services.get_import(request.user, pk), user=request.user)
    return Status(204, None)


def _take(request: UserRequest, intake: Import, files: list[UploadedFile], upload: InParts) -> object:
    try:
        if strays := set(request.FILES) - {"files"}:
            raise InputError(f"Send files in the field `files`, not `{min(strays)}`.")
        for file in files:
            parts.add_file(intake=intake, path=file.name or "", file=file)
        if not upload.in_parts:
            services.start_import(intake=intake)
    except InputError, OSError:
        with suppress(DatabaseError):
            services.discard_import(intake=intake)
        raise
    return Status(202, _progress(intake))


def _progress(intake: Import) -> Progress:
    summary = Summary(intake)
    done = intake.stage == Import.Stage.DONE and not intake.stopped
    questions = summary.questions if done else []
    idle = "stopped" if intake.stopped else "asking" if questions else intake.stage
    return Progress.model_validate(
        {
            "id": intake.pk,
            "dataset_id": intake.dataset_id,
            "state": "working" if intake.working else idle,
            "problem": hold_up(intake.problem) if intake.working else intake.problem,
            "files": {state: summary.count(state) for state in ImportItem.State.values},
            "summary": summary.sentences() if done else [],
            "questions": [
                Question(topic=q.topic, group=q.group, count=q.count, text=f"{q.example.path}: {q.example.reason}")
                for q in questions
            ],
        }
    )

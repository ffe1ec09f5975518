from contextlib import suppress
from typing import Annotated, Literal

from django.db import DatabaseError
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from lesionweb.accounts.models import UserRequest
from lesionweb.api.shapes import Page, Paging, Strict, Text, page_of
from lesionweb.datasets.access import get_case, get_dataset
from lesionweb.datasets.models import Import, ImportItem, Role
from lesionweb.importing import cases, parts, services, undoing
from lesionweb.importing.summary import Summary
from segmentation.errors import InputError

router = Router(tags=["Imports"])
Files = Annotated[list[UploadedFile], File(default_factory=list)]


class Reading(Schema):
    lesion: Text = Field("", description="`white` or `black`: the lesion's colour, for masks that look inverted.")
    labels: Text = Field("", description="For masks with several labels: `all`, or the lesion's, as in `1,2`.")
    drawn_on: Text = Field("", description="`upright` or `stored`: how a rotated photo lay when its mask was made.")
    pairing: Text = Field("", description="`accept`, `reject` or `anyway`: for files only loosely named after a photo.")
    page: int | None = Field(None, description="Of TIFFs that have several, from 1.")


class CaseReading(Reading):
    second_mask: Text = Field("", description="`rater`, `replace`, `prediction` or `skip`, if a case has a mask.")
    name: Text = Field("", description="That rater's or those predictions' name.")
    role: Text = Field("", description="`photo`, `mask` or `skip`, for a file that does not look as it is named.")
    changed_photo: Text = Field("", description="`replace`, `replace-keeping-masks`, `both` or `skip`.")
    conflict: Text = Field("", description="`keep` or `replace`, where an export and the dataset have both changed.")
    encoding: Text = Field("", description="Of tables that are not in Unicode, such as `cp1252`.")


class SavedAs(Schema):
    saved_as: Text = Field("", description="How predictions were saved: `is`, `letterboxed`, `transposed` and so on.")


class InParts(Schema):
    in_parts: bool = Field(False, description="Keep the import open for parts of large files, until you start it.")


class CaseUpload(CaseReading, InParts):
    pass


class PredictionUpload(Reading, SavedAs, InParts):
    name: Text = Field(description="What runs call these predictions. A name that was used before gets a new version.")
    threshold: float | None = Field(None, description="Where to cut probability maps; 0.5 by default.")


class Answer(CaseReading, SavedAs, Strict):
    topic: Text
    group: Text = ""


class Question(Schema):
    topic: str = Field(description="The field that answers it.")
    group: str
    count: int
    text: str
    options: list[str] = Field(description="The answers to choose from; for `labels`, any of them or `all`.")


class Progress(Schema):
    id: int
    dataset_id: int
    state: Literal["uploading", "working", "asking", "stopped", "done", "undone"]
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
    return _take(request, services.begin_import(dataset=dataset, user=request.user, answers=answers), files, upload)


@router.post("/datasets/{int:pk}/predictions", response={202: Progress})
def upload_predictions(request: UserRequest, pk: int, upload: Form[PredictionUpload], files: Files) -> object:
    """Import masks or probability maps that are named after cases. Once it is done, `name` works as a method."""
    dataset, answers = get_dataset(request.user, pk, Role.EDITOR), upload.model_dump(exclude={"name"})
    intake = services.begin_import(dataset=dataset, method=upload.name, user=request.user, answers=answers)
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
    items = services.get_import(request.user, pk).items.defer("outline", "strays", "changes")
    return page_of(request, items.filter(state=state) if state else items, paging)


@router.post("/imports/{int:pk}/answers", response={202: Progress})
def answer_question(request: UserRequest, pk: int, answer: Answer) -> object:
    """Repeat a question's `topic` and `group`, and fill in the field that the topic names."""
    intake, answers = services.get_import(request.user, pk), answer.model_dump()
    summary = Summary(intake)
    for question in summary.questions + summary.offers:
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


@router.post("/imports/{int:pk}/undo", response={202: Progress})
def undo_import(request: UserRequest, pk: int, with_runs: bool = False) -> object:
    """Take back what an import added. The runs and predictions that rest on it go too, if `with_runs` allows that."""
    intake = services.get_import(request.user, pk)
    if not with_runs and (effects := undoing.Undoing(intake)).takes_more:
        raise InputError(f"Nothing was changed. {' '.join(effects.sentences())} Add `with_runs` if that is meant.")
    undoing.undo_import(intake=intake, user=request.user)
    return Status(202, _progress(intake))


@router.delete("/cases/{int:pk}", response={204: None})
def delete_case(request: UserRequest, pk: int) -> object:
    """Delete a case with its masks and files. It leaves the runs that it was in."""
    cases.delete_case(case=get_case(request.user, pk, Role.OWNER), user=request.user)
    return Status(204, None)


def _take(request: UserRequest, intake: Import, files: list[UploadedFile], upload: InParts) -> object:
    try:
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
    done = intake.stage != Import.Stage.UPLOADING and not (intake.stopped or intake.working)
    questions = summary.questions if done else []
    idle = "stopped" if intake.stopped else "asking" if questions else intake.stage
    return Progress.model_validate(
        {
            "id": intake.pk,
            "dataset_id": intake.dataset_id,
            "state": "working" if intake.working else idle,
            "problem": intake.job.hold_up if intake.job else "",
            "files": {state: summary.count(state) for state in ImportItem.State.values},
            "summary": [*summary.sentences(), *summary.rules()] if done else [],
            "questions": [
                Question(
                    topic=q.topic,
                    group=q.group,
                    count=q.count,
                    text=f"{q.example.path}: {q.example.reason}",
                    options=q.options,
                )
                for q in questions
            ],
        }
    )

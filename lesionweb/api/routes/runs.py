from datetime import datetime

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status

from lesionweb.accounts.models import UserRequest
from lesionweb.api.shapes import Cases, Page, Paging, Strict, Text, page_of
from lesionweb.datasets.access import get_dataset
from lesionweb.datasets.models import Role
from lesionweb.evaluation import models
from lesionweb.evaluation.configurations.ablations import resolve_variant
from lesionweb.evaluation.runs import services as runs
from segmentation.errors import InputError

router = Router(tags=["Runs"])


class NewRun(Cases, Strict):
    methods: list[Text] = Field(
        description="Methods' keys, and names of saved settings or uploaded predictions. "
        "Other settings follow a colon, as in `ncarg:margin=1`."
    )
    params: dict[Text, dict[Text, bool | int | float | Text]] = Field({}, description="Changes to defaults, by method.")
    rater: Text = Field("", description="Score against this rater, or `majority`, not the references in force.")
    name: Text = ""


class Run(Schema):
    id: int
    dataset_id: int
    name: str
    url: str = Field(description="Its page in the site.")
    state: models.Run.State
    problem: str = Field(description="Why it is held up. It goes on once that is mended.")
    case_count: int
    done_count: int
    failed_count: int
    missing_count: int
    seconds_left: float | None
    created_at: datetime
    ended_at: datetime | None

    @staticmethod
    def resolve_url(run: models.Run, context: dict[str, HttpRequest]) -> str:
        return context["request"].build_absolute_uri(run.get_absolute_url())

    @staticmethod
    def resolve_problem(run: models.Run) -> str:
        return run.job.hold_up if run.running and run.job else ""

    @staticmethod
    def resolve_seconds_left(run: models.Run) -> float | None:
        return run.job.seconds_left if run.running and run.job else None


@router.post("/datasets/{int:pk}/runs", response={202: Run})
def start_run(request: UserRequest, pk: int, run: NewRun) -> object:
    """Segment and score the chosen cases in the background. Watch the run until it is no longer running."""
    dataset = get_dataset(request.user, pk, Role.EDITOR)
    if strays := set(run.params) - set(run.methods):
        raise InputError(f"params names {min(strays)!r}, which is not among the methods.")
    chosen = [
        each for name in run.methods for each in resolve_variant(name, dataset, request.user, run.params.get(name))
    ]
    started = runs.start_run(
        dataset=dataset,
        configurations=chosen,
        case_filter=run.case_filter(),
        rater=run.rater,
        name=run.name,
        user=request.user,
    )
    return Status(202, started)


@router.get("/datasets/{int:pk}/runs", response=Page[Run])
def list_runs(request: UserRequest, pk: int, paging: Query[Paging]) -> object:
    return page_of(request, get_dataset(request.user, pk).runs.defer("facets"), paging)


@router.get("/runs/{int:pk}", response=Run)
def watch_run(request: UserRequest, pk: int) -> object:
    return runs.get_run(request.user, pk)


@router.post("/runs/{int:pk}/cancel", response=Run)
def cancel_run(request: UserRequest, pk: int) -> object:
    runs.cancel_run(runs.get_run(request.user, pk, Role.EDITOR))
    return runs.get_run(request.user, pk)

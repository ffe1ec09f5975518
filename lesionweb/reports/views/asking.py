"""Read what a request asks for."""

from collections.abc import Collection

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.cases.privacy import Privacy
from lesionweb.evaluation.runs.services import get_run
from lesionweb.reports.options import Options
from lesionweb.reports.study import Study
from segmentation.errors import InputError


def asked_study(request: UserRequest, pk: int) -> Study:
    """The study for a file, which holds no private attribute."""
    return Study(get_run(request.user, pk), Options.from_query(request.GET))


def shown_study(request: UserRequest, pk: int) -> Study:
    """The study for a page, with the attributes that this user may see."""
    run = get_run(request.user, pk)
    return Study(run, Options.from_query(request.GET), Privacy.towards(request.user, run.dataset))


def asked_choice(request: UserRequest, name: str, choices: Collection[str]) -> str:
    """Return a parameter that must be one of `choices`, by default the first."""
    value = request.GET.get(name) or next(iter(choices))
    if value not in choices:
        raise InputError(f"There is no {name} {value!r} here. Choose from: {', '.join(choices)}.")
    return value

"""Start, repeat and cancel runs."""

from collections.abc import Sequence
from itertools import batched

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import Truncator

from lesionweb.accounts.models import User
from lesionweb.datasets.access import get_row
from lesionweb.datasets.cases.facets import facets_of
from lesionweb.datasets.cases.filters import CaseFilter
from lesionweb.datasets.models import Case, Dataset, Reference, Role
from lesionweb.evaluation.models import Configuration, Run, RunCase, RunConfiguration
from lesionweb.evaluation.models.runs import reference_today
from lesionweb.evaluation.runs.job import assess_cases, look_for_leaks, wrap_up
from lesionweb.jobs.control import start_job
from segmentation.errors import InputError


def get_run(user: User, pk: int, role: Role = Role.VIEWER) -> Run:
    return get_row(user, Run.objects.all(), pk, role)


def start_run(
    *,
    dataset: Dataset,
    configurations: Sequence[Configuration],
    case_filter: CaseFilter | None = None,
    rater: str = "",
    name: str = "",
    within: Run | None = None,
    user: User | None = None,
) -> Run:
    """Pin the chosen cases' references and attributes, and hand them to the workers."""
    case_filter = case_filter or CaseFilter()
    if not configurations:
        raise InputError("Choose at least one method.")
    if rater and not Reference.objects.filter(case__dataset=dataset, rater=rater).exists():
        raise InputError(f"{dataset} has no references by {rater!r}.")
    cases = case_filter.apply(cases_of(within) if within else dataset.cases.all())
    if not cases.exists():
        raise InputError(f"No case of {dataset} has {case_filter}." if case_filter else f"{dataset} has no cases yet.")
    name = name.strip() or _short_name(configurations)
    run = Run(
        dataset=dataset, name=Truncator(name).chars(200), created_by=user, selection=case_filter.query, rater=rater
    )
    return _pin(run, configurations, cases)


def repeat_run(run: Run, *, user: User | None = None) -> Run:
    """Make a new run of the same cases against today's references. It segments only what has no stored mask."""
    twins = run.dataset.runs.filter(state=Run.State.RUNNING, pk__gt=run.pk, selection=run.selection, rater=run.rater)
    if under_way := next((each for each in twins if each.configurations == run.configurations), None):
        return under_way
    again = Run(dataset=run.dataset, name=run.name, created_by=user, selection=run.selection, rater=run.rater)
    return _pin(again, run.configurations, cases_of(run))


def cases_of(run: Run) -> QuerySet[Case]:
    return run.dataset.cases.filter(run_cases__run=run)


def rename_run(run: Run, name: str) -> None:
    name = " ".join(name.split())
    if not 0 < len(name) <= 200 or "\0" in name:
        raise InputError("A run's name has 1 to 200 characters.")
    Run.objects.filter(pk=run.pk).update(name=name)


def cancel_run(run: Run) -> None:
    """Keep the results that it has. Its job sees this, and goes on to sum them up."""
    Run.objects.filter(pk=run.pk, state=Run.State.RUNNING).update(state=Run.State.CANCELLED, ended_at=timezone.now())


def _short_name(configurations: Sequence[Configuration]) -> str:
    first, *others = dict.fromkeys(each.label for each in configurations)
    return f"{first} and {len(others)} other methods" if len(others) > 1 else " and ".join([first, *others])


def _pin(run: Run, configurations: Sequence[Configuration], cases: QuerySet[Case]) -> Run:
    run.facets = list(facets_of(cases).items())  # A list, because PostgreSQL reorders an object's keys.
    pinned = cases.annotate(today=reference_today(run.rater)).order_by("name").values_list("pk", "today", "attributes")
    with transaction.atomic():
        run.save()
        RunConfiguration.objects.bulk_create(
            RunConfiguration(run=run, configuration=configuration, position=position)
            for position, configuration in enumerate(dict.fromkeys(configurations))
        )
        rows = (RunCase(run=run, case_id=pk, reference_id=ref, attributes=held) for pk, ref, held in pinned.iterator())
        for batch in batched(rows, 1000):
            run.case_count += len(RunCase.objects.bulk_create(batch))
        splits = run.dataset.cases.filter(attributes__has_key="split").values("attributes__split").distinct()
        leaks = [look_for_leaks] if splits.count() > 1 else []
        run.job = start_job(assess_cases, *leaks, wrap_up, dataset=run.dataset, args={"run": run.pk})
        run.save(update_fields=["case_count", "job"])
    return run

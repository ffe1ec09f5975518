"""A run's job: claim a few cases, assess them, and store the outcome in one short transaction."""

from functools import cache

from django.db.models import F
from django.utils import timezone

from lesionweb.audit.auditing import audit, is_current
from lesionweb.evaluation.configurations.services import find_method
from lesionweb.evaluation.models import Configuration, Prediction, Result, Run, RunCase, Score
from lesionweb.evaluation.models.runs import NOT_UPLOADED
from lesionweb.evaluation.runs.assessing import Assessment, CaseWork
from lesionweb.evaluation.scores.stored import store_results
from lesionweb.jobs.claims import still_held
from lesionweb.jobs.turns import Steps, Turn, step
from lesionweb.storage.local import flushing_together
from segmentation.metrics.table import METRICS_VERSION

MOST_CASES = 24
TAIL_SHARE = 8
"""A worker takes at most one in so many of the cases that are left, so that workers finish together."""


@step("Outlining and scoring", unit="case", shared=True)
def assess_cases(turn: Turn, *, run: int) -> Steps:
    running = Run.objects.filter(pk=run, state=Run.State.RUNNING).defer("facets")
    running.filter(started_at=None).update(started_at=timezone.now())
    lists = Configuration.objects.filter(slots__run=run).values_list("pk", "fitted_on")
    fitted_on = {pk: frozenset(names) for pk, names in lists}
    if (current := running.first()) and not turn.job.total:
        turn.report(done=current.done_count, total=current.case_count)
    yield
    while current := running.first():
        waiting = current.cases.filter(done=False)
        count = min(MOST_CASES, 1 + (current.case_count - current.done_count) // TAIL_SHARE)
        # A case that has lost a worker goes alone, so that it takes no others down with it.
        ids = turn.claim(waiting.filter(tries__gt=0)) or turn.claim(waiting.filter(tries=0).order_by("pk"), count)
        if not ids:
            return
        cases = _with_what_is_stored(current, ids)
        assessments: list[Assessment] = []
        with flushing_together():
            while cases and not (assessments and turn.over):
                case = cases.pop(0)  # Its decoded pictures go with it.
                for configuration in current.configurations:
                    assessments.append(case.assess(configuration))
                    assessments[-1].fitted = case.is_among(fitted_on[configuration.pk])
        with turn.saving(advance=len(ids) - len(cases)):
            _store(current, assessments)
        yield


@step("Looking for leaks between splits", whole=True)
def look_for_leaks(turn: Turn, *, run: int) -> None:
    """A verdict states the leaks that touch it, so a dataset with splits is audited whenever it has changed."""
    dataset = Run.objects.filter(pk=run, state=Run.State.RUNNING).values_list("dataset", flat=True).first()
    if dataset and not is_current(dataset):
        audit(turn, [dataset])


@step("Summing up")
def wrap_up(turn: Turn, *, run: int) -> None:
    """Follows the last result of a run, whether that is complete or was cancelled."""
    store_results(run)
    with turn.saving():
        Run.objects.filter(pk=run, state=Run.State.RUNNING).update(state=Run.State.FINISHED, ended_at=timezone.now())


@step("Summing up earlier runs")
def store_missing_results(turn: Turn) -> Steps:
    """Store the tables of runs that an older release made, or that have lost a case."""
    for run in list(Run.objects.exclude(state=Run.State.RUNNING).order_by("-pk").values_list("pk", flat=True)):
        if store_results(run):
            yield


def _with_what_is_stored(run: Run, ids: list[int]) -> list[CaseWork]:
    rows = RunCase.objects.filter(pk__in=ids).select_related("case", "reference").defer("reference__outline")
    found_once = cache(find_method)  # Finding an uploaded model takes a query.
    cases = {row.case_id: CaseWork(row, found_once) for row in rows.order_by("pk")}
    for prediction in Prediction.objects.filter(case__in=cases, configuration__in=run.configurations).defer("outline"):
        cases[prediction.case_id].predictions[prediction.configuration_id] = prediction
    scores = _stored_scores([case.run_case for case in cases.values()])
    for case in cases.values():
        case.scored = {prediction for prediction, reference in scores if reference == case.run_case.reference_id}
    return list(cases.values())


def _stored_scores(run_cases: list[RunCase]) -> dict[tuple[int | None, int | None], int]:
    references = {run_case.reference_id for run_case in run_cases} - {None}
    scores = Score.objects.filter(reference__in=references, metrics_version=METRICS_VERSION)
    return {(prediction, ref): pk for prediction, ref, pk in scores.values_list("prediction", "reference", "pk")}


def _store(run: Run, assessments: list[Assessment]) -> None:
    if not Run.objects.filter(pk=run.pk, state=Run.State.RUNNING).select_for_update(no_key=True).exists():
        return
    mine = still_held(RunCase.objects.filter(pk__in={each.run_case.pk for each in assessments}))
    ids = set(mine.values_list("pk", flat=True))
    kept = [each for each in assessments if each.run_case.pk in ids]

    # Another run may have stored the same prediction or score meanwhile; the first one stands.
    fresh = [each.prediction for each in kept if each.prediction and not each.prediction.pk]
    Prediction.objects.bulk_create(fresh, ignore_conflicts=True)
    stored = Prediction.objects.filter(case__in={each.case_id for each in fresh}, configuration__in=run.configurations)
    pks = {(case, configuration): pk for case, configuration, pk in stored.values_list("case", "configuration", "pk")}
    for prediction in fresh:
        prediction.pk = pks[prediction.case_id, prediction.configuration_id]

    pairs = [(each.prediction.pk if each.prediction else None, each.run_case.reference_id) for each in kept]
    Score.objects.bulk_create(
        (
            Score(prediction_id=prediction, reference_id=reference, metrics_version=METRICS_VERSION, values=each.values)
            for each, (prediction, reference) in zip(kept, pairs, strict=True)
            if each.values and reference
        ),
        ignore_conflicts=True,
    )
    scores = _stored_scores([each.run_case for each in kept])
    Result.objects.bulk_create(
        Result(
            run_id=run.pk,
            run_case_id=each.run_case.pk,
            configuration_id=each.configuration.pk,
            prediction_id=pair[0],
            score_id=None if each.damaged else scores.get(pair),
            error=each.error,
            fitted=each.fitted,
        )
        for each, pair in zip(kept, pairs, strict=True)
    )
    RunCase.objects.filter(pk__in=ids).update(done=True, worker=None)
    Run.objects.filter(pk=run.pk).update(
        done_count=F("done_count") + len(ids),
        failed_count=F("failed_count") + sum(each.error not in ("", NOT_UPLOADED) for each in kept),
        missing_count=F("missing_count") + sum(each.error == NOT_UPLOADED for each in kept),
    )

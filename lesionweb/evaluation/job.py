"""The worker's job: claim a few cases of a run, assess them, and store the outcome in one short transaction."""

import logging
import time
from functools import lru_cache

from django.db import DatabaseError, transaction
from django.db.models import F
from django.utils import timezone

from lesionweb.evaluation.assessing import Assessment, CaseWork
from lesionweb.evaluation.fitting import was_fitted_on
from lesionweb.evaluation.models import Configuration, Prediction, Result, Run, RunCase, Score
from lesionweb.jobs.claims import claim, problem_of, still_held, this_worker
from lesionweb.jobs.models import MAX_TRIES
from segmentation.metrics.table import METRICS_VERSION

MOST_CASES = 24
TURN_SECONDS = 1.5

logger = logging.getLogger(__name__)


def work(run_id: int | None = None) -> bool:
    """Give one turn to the run that has waited longest, so that a long run never starves a short one."""
    runs = Run.objects.filter(state=Run.State.RUNNING).order_by(F("served_at").asc(nulls_first=True), "pk")
    for run in runs.filter(pk=run_id) if run_id else runs:
        waiting = run.cases.filter(done=False)
        # A case that has lost a worker goes alone, so that it takes no others down with it. Turns shrink toward
        # the end, so that workers finish together.
        count = min(MOST_CASES, 1 + (run.case_count - run.done_count) // 8)
        ids = claim(waiting.filter(tries__gt=0)) or claim(waiting.filter(tries=0).order_by("pk"), count)
        if ids:
            return _take_turn(run, ids)
        _finish_if_done(run)
    return False


def _take_turn(run: Run, ids: list[int]) -> bool:
    held, began = RunCase.objects.filter(pk__in=ids, worker=this_worker()), timezone.now()
    deadline = time.monotonic() + TURN_SECONDS
    assessments: list[Assessment] = []
    try:
        cases = _with_what_is_stored(run, ids)
        while cases and (not assessments or time.monotonic() < deadline):
            case = cases.pop(0)  # Its decoded pictures go with it.
            assessments += [case.assess(configuration) for configuration in run.configurations]
        with transaction.atomic():
            _store(run, assessments)
            held.update(worker=None, tries=F("tries") - 1)  # Those that the turn had no time for.
            Run.objects.filter(pk=run.pk, started_at=None).update(started_at=began)
    except Exception as error:
        logger.exception("Run %s is held up.", run.pk)
        # A full disk or a lost connection is not the case's fault: the work waits, and goes on once that is mended.
        waits = isinstance(error, OSError | DatabaseError)
        held.update(worker=None, tries=F("tries") - int(waits))
        if waits or held.model.objects.filter(pk__in=ids, tries__gt=MAX_TRIES).exists():
            problem = problem_of(error)
            Run.objects.filter(pk=run.pk).update(problem=problem or type(error).__name__, served_at=timezone.now())
            return False
    return True


def _with_what_is_stored(run: Run, ids: list[int]) -> list[CaseWork]:
    rows = RunCase.objects.filter(pk__in=ids).select_related("case", "reference").defer("reference__outline")
    cases = {row.case_id: CaseWork(row) for row in rows.order_by("pk")}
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
    if not Run.objects.filter(pk=run.pk, state=Run.State.RUNNING).select_for_update().exists():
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
            score_id=scores.get(pair),
            error=each.error,
            fitted=was_fitted_on(_fitted_on(each.configuration.fingerprint), each.run_case.case),
        )
        for each, pair in zip(kept, pairs, strict=True)
    )
    RunCase.objects.filter(pk__in=ids).update(done=True, worker=None)
    Run.objects.filter(pk=run.pk).update(
        done_count=F("done_count") + len(ids),
        failed_count=F("failed_count") + sum(bool(each.error) for each in kept),
        served_at=timezone.now(),
        problem="",
    )
    _finish_if_done(run)


@lru_cache(maxsize=64)
def _fitted_on(fingerprint: str) -> frozenset[str]:
    return frozenset(Configuration.objects.get(fingerprint=fingerprint).fitted_on)


def _finish_if_done(run: Run) -> None:
    if not run.cases.filter(done=False).exists():
        Run.objects.filter(pk=run.pk, state=Run.State.RUNNING).update(state=Run.State.FINISHED, ended_at=timezone.now())

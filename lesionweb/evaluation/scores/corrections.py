"""Score cases whose reference began as a method's output against the last reference that did not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched

from lesionweb.datasets.models import Reference
from lesionweb.evaluation.models import Prediction, Run, RunCase, Score
from segmentation.errors import InputError
from segmentation.metrics.table import METRICS_VERSION

CASES_AT_ONCE = 100

type Measured = dict[str, float | None]


def independent_scores(run: Run) -> Iterator[tuple[int, int, Measured]]:
    """Yield a `RunCase`'s id, a configuration's id and their score, which is empty if a file is damaged."""
    corrected = run.cases.filter(done=True, reference__derived_from__gt="").only("run", "case", "reference")
    for batch in batched(list(corrected), CASES_AT_ONCE):
        references = _independent_references(run, batch)
        stored = Score.objects.filter(reference__in=references.values(), metrics_version=METRICS_VERSION)
        known = {(each.prediction_id, each.reference_id): each.values for each in stored}
        results = run.results.filter(run_case__in=references).select_related("prediction").defer("prediction__outline")
        fresh = []
        for result in list(results):
            reference = references[result.run_case_id]
            if (pair := (result.prediction_id, reference.pk)) not in known:
                known[pair] = _measured(reference, result.prediction)
                fresh += [pair] * bool(known[pair])
            yield result.run_case_id, result.configuration_id, known[pair]
        Score.objects.bulk_create(
            (
                Score(prediction_id=pair[0], reference_id=pair[1], metrics_version=METRICS_VERSION, values=known[pair])
                for pair in fresh
            ),
            ignore_conflicts=True,
        )


def _independent_references(run: Run, run_cases: Sequence[RunCase]) -> dict[int, Reference]:
    """Choose the latest when the run began. One that has been in force goes before a rater's second opinion."""
    revisions: dict[int, dict[int, Reference]] = defaultdict(dict)
    rows = Reference.objects.filter(case__in=[each.case_id for each in run_cases], created_at__lte=run.created_at)
    for each in rows.defer("outline"):
        revisions[each.case_id][each.pk] = each
    chosen = {}
    for run_case in run_cases:
        history, ancestors, pk = revisions[run_case.case_id], set(), run_case.reference_id
        while pk in history:
            ancestors.add(pk)
            pk = history[pk].parent_id
        put_in_force = (Reference.Origin.EDITED, Reference.Origin.RESTORED)
        candidates = [
            (each.pk in ancestors or not each.rater or each.origin in put_in_force, each.pk)
            for each in history.values()
            if not each.derived_from and run.rater in ("", each.rater)
        ]
        if candidates:
            chosen[run_case.pk] = history[max(candidates)[1]]
    return chosen


def _measured(reference: Reference, prediction: Prediction | None) -> Measured:
    from segmentation.scoring import measure

    try:
        return measure(reference.read(), prediction.read() if prediction else None)
    except InputError, FileNotFoundError:
        return {}

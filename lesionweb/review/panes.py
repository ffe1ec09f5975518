"""What pages show of one method on one case."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from lesionweb.datasets.models import Case
from lesionweb.evaluation.models import Configuration, Prediction, Result, Run, RunCase, Score
from lesionweb.evaluation.models.runs import NOT_UPLOADED
from segmentation.metrics.table import METRICS, METRICS_VERSION


@dataclass(frozen=True)
class Pane:
    configuration: Configuration
    prediction: Prediction | None
    score: Score | None = None
    error: str = ""
    fitted: bool = False
    independent: str = ""
    """Where the reference was corrected from a method's output, the score that tables count."""

    @property
    def missing(self) -> bool:
        return self.error == NOT_UPLOADED

    def value(self, key: str) -> str:
        return METRICS[key].format(self.score.values.get(key)) if self.score and not self.missing else ""

    @property
    def values(self) -> list[str]:
        return [self.value(key) or "–" for key in METRICS]


def run_panes(run: Run, run_cases: Iterable[RunCase]) -> dict[int, list[Pane]]:
    """Return each case's results in the run's order of methods, by the id of its `RunCase`."""
    configurations = {each.pk: each for each in run.configurations}
    positions = {pk: position for position, pk in enumerate(configurations)}
    results = Result.objects.filter(run_case__in=run_cases).select_related("prediction", "score")
    panes = defaultdict(list)
    for each in sorted(results, key=lambda result: positions[result.configuration_id]):
        pane = Pane(configurations[each.configuration_id], each.prediction, each.score, each.error, each.fitted)
        panes[each.run_case_id].append(pane)
    return panes


def latest_panes(case: Case) -> list[Pane]:
    """Return the newest result of each method on a case, with its score if it has one against today's reference."""
    stored = case.predictions.filter(configuration__ready=True).select_related("configuration")
    newest = {
        (each.configuration.name, each.configuration.replicate): each
        for each in stored.defer("configuration__fitted_on").order_by("configuration")
    }
    scores = Score.objects.filter(reference=case.reference_id, metrics_version=METRICS_VERSION)
    by_prediction = {score.prediction_id: score for score in scores}
    return [Pane(each.configuration, each, by_prediction.get(each.pk)) for each in newest.values()]


def proposal_of(panes: Iterable[Pane]) -> Prediction | None:
    """Return the outline to offer: that of a method that rates itself, or else the first."""
    found = [pane.prediction for pane in panes if pane.prediction and pane.prediction.area]
    return min(found, key=lambda each: each.confidence is None, default=None)

from dataclasses import asdict

from django.http import HttpResponseBase
from ninja import Field, Query, Router, Schema

from lesionweb.accounts.models import UserRequest
from lesionweb.api.shapes import Cases, Page, Paging, Text, page_of
from lesionweb.datasets.access import get_row
from lesionweb.datasets.privacy import Privacy
from lesionweb.datasets.responses import stored_file
from lesionweb.evaluation.models import Prediction, Result
from lesionweb.evaluation.models.runs import NOT_UPLOADED
from lesionweb.evaluation.runs import get_run
from lesionweb.reports.formats import FORMATS
from lesionweb.reports.formats.flat import file_name_of
from lesionweb.reports.study import Study
from lesionweb.reports.views import files
from lesionweb.reports.views.asking import shown_study
from segmentation.metrics.table import METRICS
from segmentation.reports.summaries import cohort_notes
from segmentation.reports.verdicts import headline, verdict
from segmentation.results.cohorts import Cohort

router = Router(tags=["Results"])


class View(Cases):
    """For the reference only: the reports read the query themselves, exactly as they do for pages."""

    metric: Text = Field("jaccard", description="What to rank by.")
    by: Text = Field("", description="The attribute that tables are broken down by.")
    group: Text = Field("", description="The attribute whose cases are resampled together; by default the patient.")
    flattering: Text = Field("", description="`include` counts cases that a method was fitted on like any other.")
    missing: Text = Field("", description="`empty` scores a missing prediction as an empty mask, as ISIC does.")


class Score(Schema):
    case: str
    case_id: int
    method: str
    attributes: dict[str, str]
    metrics: dict[str, float | None] | None = Field(
        description="Fractions or pixels; null without a reference, or if the prediction is missing."
    )
    error: str = Field(description="Why there is no mask. A method's failure is scored as an empty mask.")
    fitted: bool = Field(description="The method was trained or tuned on this case.")
    prediction_id: int | None
    reference_id: int | None


class Standing(Schema):
    method: str
    rank: int | None = Field(description="Null for a method that lacks some of the cases.")
    cases: int
    mean: float | None = Field(description="A fraction or, for a distance, a percentage of the image's diagonal.")
    interval: tuple[float, float] | None = Field(description="95%, by bootstrap.")
    first: float | None = Field(description="The share of resamples in which it comes first.")


class Pair(Schema):
    a: str
    b: str
    verdict: str = Field(description="`better`, `unclear`, `identical` or `too few`, of a against b.")
    sentence: str
    cases: int = Field(description="How many cases both have.")
    difference: float | None
    interval: tuple[float, float] | None
    wins: int
    ties: int
    losses: int
    p_holm: float | None = Field(description="The permutation test, corrected for the number of pairs.")
    p_permutation: float | None
    p_wilcoxon: float | None
    p_t: float | None


class Comparison(Schema):
    cases: str = Field(description="Which cases: splits are kept apart, and so are cases that flatter a method.")
    case_count: int
    metric: str
    headline: str
    notes: list[str]
    ranking: list[Standing]
    pairs: list[Pair]


@router.get("/runs/{int:pk}/scores", response=Page[Score])
def list_scores(request: UserRequest, pk: int, cases: Query[Cases], paging: Query[Paging]) -> object:
    """A row for each finished case and method."""
    run = get_run(request.user, pk)
    privacy = Privacy.towards(request.user, run.dataset)
    privacy.check(cases.case_filter().by_attribute)
    names = {each.pk: file_name_of(each) for each in run.configurations}

    def shape(result: Result) -> Score:
        return Score(
            case=result.run_case.case.name,
            case_id=result.run_case.case_id,
            method=names[result.configuration_id],
            attributes=privacy.public(result.run_case.attributes),
            metrics={key: result.score.values[key] for key in METRICS}
            if result.score and result.error != NOT_UPLOADED
            else None,
            error=result.error,
            fitted=result.fitted,
            prediction_id=result.prediction_id,
            reference_id=result.run_case.reference_id,
        )

    rows = cases.case_filter().apply(run.results.select_related("run_case__case", "score"), via="run_case")
    return page_of(request, rows, paging, shape)


@router.get("/runs/{int:pk}/comparisons", response=list[Comparison])
def compare_methods(request: UserRequest, pk: int, view: Query[View]) -> list[Comparison]:
    """A ranking and paired tests for each set of cases, the fairest set first."""
    study = shown_study(request, pk)
    return [_comparison(study, cohort) for cohort in study.cohorts]


@router.get("/runs/{int:pk}/report", description=f"`format` is one of: {', '.join(FORMATS)}.")
def download_report(request: UserRequest, pk: int, view: Query[View], format: str = "pdf") -> HttpResponseBase:
    return files.report(request, pk)


@router.get("/predictions/{int:pk}/mask.png")
def get_predicted_mask(request: UserRequest, pk: int) -> HttpResponseBase:
    return stored_file(get_row(request.user, Prediction.objects.all(), pk, via="case__dataset").mask, "image/png")


def _comparison(study: Study, cohort: Cohort) -> Comparison:
    found, names = study.comparison(cohort), [each.name for each in study.methods]
    judged = () if study.withheld(cohort) else found.pairs
    return Comparison(
        cases=cohort.label,
        case_count=found.cases,
        metric=study.metric.key,
        headline=headline(study, cohort),
        notes=cohort_notes(study, cohort),
        ranking=[Standing.model_validate(asdict(each) | {"method": names[each.method]}) for each in found.ranking],
        pairs=[
            Pair.model_validate(
                asdict(pair) | {"a": names[pair.a], "b": names[pair.b], "sentence": verdict(study, cohort, pair)}
            )
            for pair in judged
        ],
    )

from dataclasses import asdict

from django.http import HttpResponseBase
from ninja import Field, Query, Router, Schema

from lesionweb.accounts.models import UserRequest
from lesionweb.api.shapes import Cases, Page, Paging, Text, page_of
from lesionweb.datasets.access import get_row
from lesionweb.datasets.cases.privacy import Privacy
from lesionweb.evaluation.models import Prediction, Result
from lesionweb.evaluation.models.runs import NOT_UPLOADED
from lesionweb.evaluation.runs.services import get_run
from lesionweb.reports.formats import FORMATS, OVERVIEW_FORMATS
from lesionweb.reports.formats.flat import file_name_of
from lesionweb.reports.study import Study
from lesionweb.reports.views import files, overview
from lesionweb.reports.views.asking import shown_study
from lesionweb.web.responses import stored_file
from segmentation.metrics.table import METRICS
from segmentation.reports.overview import ROW_HEADER, overview_headline, overview_notes, overview_rows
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
    method: list[Text] = Field([], description="Ids of the run's configurations; by default all.")
    cohort: Text = Field("", description="Which set of cases a chart is of; by default the fairest.")
    gross: Text = Field("", description="The Hammoude distance above which a case is a gross error.")
    a: Text = Field("", description="With `b`, the ids of the methods that charts set against each other.")
    b: Text = ""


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


class Subgroup(Schema):
    by: str
    group: str
    method: str
    cases: int
    mean: float | None
    interval: tuple[float, float] | None
    rest: float | None = Field(description="The mean of the other cases.")
    p: float | None = Field(description="A rank test of the group against the other cases.")
    p_holm: float | None


class Comparison(Schema):
    cases: str = Field(description="Which cases: splits are kept apart, and so is train overlap.")
    case_count: int
    metric: str
    headline: str
    notes: list[str]
    ranking: list[Standing]
    pairs: list[Pair]
    breakdown: list[Subgroup]
    weak_spots: list[Subgroup] = Field(description="Groups on which a method does worse than chance explains.")


class Runs(Cases):
    """For the reference only, as `View` is."""

    run: list[int] = Field([], description="A run of each dataset.")
    metric: list[Text] = Field([], description="By default `jaccard` and `dice`. The first ranks.")
    method: list[Text] = Field([], description="Names of methods; by default all.")
    ours: Text = Field("", description="The method that the others are tested against.")
    spread: Text = Field("sd", description="`sd` or `interval`: what files show beside each mean.")
    missing: Text = Field("", description="`empty` scores a missing prediction as an empty mask.")
    group: Text = Field("", description="The attribute whose cases are resampled together; by default the patient.")
    flattering: Text = Field("", description="`include` counts cases that a method was fitted on like any other.")


class Figure(Schema):
    dataset: str
    method: str
    metric: str
    unit: str
    mean: float | None
    sd: float | None
    low: float | None = Field(description="With `high`, the 95% bootstrap interval.")
    high: float | None
    n: int
    incomplete: bool
    difference: float | None = Field(description="The mean of `ours` less this method's, on the shared cases.")
    shared_cases: int | None
    p: float | None = Field(description="Paired permutation test.")
    p_holm: float | None = Field(description="The same, corrected over every dataset, metric and method.")
    p_wilcoxon: float | None
    p_t: float | None
    mean_rank: float | None


class MeanRank(Schema):
    method: str
    mean: float
    interval: tuple[float, float] | None
    first: float | None = Field(description="The share of resamples in which it has the best mean rank.")


class Overview(Schema):
    headline: str
    notes: list[str]
    figures: list[Figure]
    ranking: list[MeanRank]
    kendall_tau: float | None = Field(description="The median agreement of a resample's ranking with this one.")


@router.get("/comparison", response=Overview)
def compare_runs(request: UserRequest, view: Query[Runs]) -> Overview:
    """Methods by datasets, from the fairest set of cases of each run."""
    found = overview.asked_overview(request, overview.asked_runs(request), view.ours)
    ranks = zip(found.ranked, found.consensus.methods, strict=True) if found.consensus else []
    return Overview(
        headline=overview_headline(found),
        notes=[*found.mismatches, *overview_notes(found)],
        figures=[Figure.model_validate(dict(zip(ROW_HEADER, row, strict=True))) for row in overview_rows(found)],
        ranking=sorted((MeanRank(method=name, **asdict(each)) for name, each in ranks), key=lambda each: each.mean),
        kendall_tau=found.consensus.tau if found.consensus else None,
    )


@router.get("/comparison/report", description=f"`format` is one of: {', '.join(OVERVIEW_FORMATS)}.")
def download_comparison(request: UserRequest, view: Query[Runs], format: str = "pdf") -> HttpResponseBase:
    return overview.file(request)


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
    subsets, spots = (
        study.subsets(cohort, study.breakdown),
        [] if study.withheld(cohort) else study.weak_spots(cohort)[0],
    )
    return Comparison(
        breakdown=[
            Subgroup(by=study.breakdown, group=subset.heading, method=name, **asdict(gap))
            for subset, gaps in zip(subsets, study.gaps(cohort, subsets, intervals=True), strict=True)
            for name, gap in zip(names, gaps, strict=True)
        ],
        weak_spots=[
            Subgroup(by=by, group=subset.heading, method=method.name, **asdict(gap))
            for method, by, subset, gap in spots
        ],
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

import html
import re

import pytest
from django.db import connection
from django.http import QueryDict
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from lesionweb.evaluation.models import Score
from lesionweb.evaluation.runs.services import start_run
from lesionweb.evaluation.scores.stored import scores_of
from segmentation.errors import InputError
from segmentation.metrics.table import METRICS
from segmentation.reports.charts import plots
from segmentation.results.selection import Selection
from tests.factories import add_case, finished_run
from tests.reports.rectangles import BEST, CLOSE, HALF, PATCHY, add_cases, get, page_tables, plain, upload

PAGES = ["tables", "charts", "compare", "downloads"]
CHARTS = ["cumulative", "distribution", "ranking", "versus", "size"]


def test_tables_give_mean_sd_median_n_and_failures(owner_client, run):
    tables = page_tables(owner_client, "tables", run)
    assert tables["Overlap"][BEST]["Jaccard"] == "0.975 ±0.021 (0.975)"
    assert [tables["Overlap"][PATCHY][column] for column in ("n", "Failed", "Empty")] == ["12", "1", "0"]
    errors = tables["Errors and boundary"]
    assert errors[HALF]["Hausdorff (% of diagonal)"].startswith("25.00 ")  # 20 pixels of 80
    assert errors[PATCHY]["Gross errors"] == "50.0%"  # The failure, and widths 23 to 27; 28 is exactly at the limit.
    assert page_tables(owner_client, "tables", run, gross="0,5")["Errors and boundary"][HALF]["Gross errors"] == "0.0%"


def test_comparison_ranks_and_judges_each_pair(owner_client, run):
    tables = page_tables(owner_client, "compare", run)
    assert list(tables["Ranking"]) == [BEST, CLOSE, PATCHY, HALF]
    sweep = tables["Pairs"][f"{BEST} is better than {HALF}."]
    assert [sweep[column] for column in ("Difference", "Wins", "Ties", "Losses")] == ["+0.475", "12", "0", "0"]
    assert sweep["p, Holm"] == "0.003"  # 6 pairs × 2 / 2¹²
    assert f"These cases cannot separate {BEST} from {CLOSE}." in tables["Pairs"]


def test_an_error_ranks_the_lowest_first(owner_client, run):
    assert next(iter(page_tables(owner_client, "compare", run, metric="hammoude")["Ranking"])) == BEST


def test_breakdowns_and_conventions(owner_client, run):
    tables = page_tables(owner_client, "compare", run)
    assert {"melanoma", "nevus"} < set(tables["Jaccard by diagnosis"])
    assert [name for name in tables["Jaccard by lesion size"] if "image" in name] == [
        "5 to 15% of the image",
        "15 to 40% of the image",
    ]
    conventions = tables["Jaccard under other conventions"][PATCHY]
    assert conventions["Mean over cases (default)"] == "0.642"
    assert conventions["Pooled over pixels"] == f"{(2 * 96 + 212) / (16 * 40):.3f}"


def test_a_filter_narrows_the_cases_and_few_cases_give_no_verdict(owner_client, run):
    tables = page_tables(owner_client, "compare", run, where="diagnosis=Melanoma")
    assert tables["Ranking"][PATCHY]["Mean Jaccard"] == "0.600"
    assert all(sentence.endswith("too few to tell.") for sentence in tables["Pairs"]) and len(tables["Pairs"]) == 6


def links(markup):
    for address, label in re.findall(r'<a href="[^"?]*\?([^"]*pick=[^"]*)" aria-label="([^"]*)"', markup.decode()):
        yield QueryDict(html.unescape(address))["pick"], html.unescape(label)


@pytest.mark.parametrize(("chart", "metric"), [("cumulative", "hd95"), ("distribution", "jaccard"), ("size", "fpr")])
def test_each_range_of_a_chart_opens_as_many_cases_as_it_says(owner_client, run, chart, metric):
    ranges = list(links(get(owner_client, "drawing", run, chart=chart, metric=metric)))
    assert ranges
    for pick, label in ranges:
        assert len(Selection(pick=pick).cases(scores_of(run))) == int(re.search(r"(\d+) cases?\b", label)[1])


def test_where_one_beats_another_and_where_all_fail(run):
    def numbers(pick):
        return Selection(pick=pick).cases(scores_of(run)).tolist()

    best, patchy, _, half = (each.pk for each in run.configurations)
    assert numbers(f"beats:{patchy}:{half}:jaccard") == list(range(1, 12))
    assert numbers(f"beats:{half}:{patchy}:hammoude") == [0]
    assert numbers(f"fail:{patchy}:{half}") == [0, 11, 10, 9]
    assert numbers(f"fail:{best}:{half}") == []
    for nonsense in (",", "beats:1", f"score:{best}:colour:0:1", "size:a:b", "fail", "cohort:9", "failed:0"):
        with pytest.raises(InputError):
            numbers(nonsense)


def test_in_a_crowded_chart_the_outlier_can_still_be_clicked(owner_client, run, monkeypatch):
    monkeypatch.setattr(plots, "MOST_POINTS", 1)
    best, _, close, _ = (each.pk for each in run.configurations)
    markup = get(owner_client, "drawing", run, chart="versus", a=best, b=close).decode()
    assert re.findall(r'aria-label="(ISIC_\d+)', markup) == ["ISIC_0000000"]


def test_names_stay_text_in_pages_and_drawings(owner_client, run):
    for markup in [get(owner_client, page, run) for page in PAGES] + [get(owner_client, "drawing", run)]:
        assert CLOSE not in markup.decode()
        assert all(name in plain(markup.decode()) for name in (BEST, PATCHY, CLOSE, HALF))


@pytest.mark.parametrize(
    ("view", "query", "cause"),
    [
        ("compare", {"metric": "beauty"}, "no metric"),
        ("compare", {"by": "age"}, "no attribute"),
        ("tables", {"gross": "nan"}, "from 0 to 1"),
        ("tables", {"method": "0"}, "no method"),
        ("chart", {"chart": "pie"}, "no chart"),
        ("report", {"format": "doc"}, "no format"),
        ("figure", {"cases": "nobody"}, "no case called"),
    ],
)
def test_a_bad_choice_is_refused_with_its_cause(owner_client, dataset, view, query, cause):
    add_cases(dataset, 1)
    run = finished_run(dataset, upload(dataset, "mine", [30]).name)
    response = owner_client.get(reverse(f"reports:{view}", args=[run.pk]), query)
    assert response.status_code == 400 and cause in response.text


def test_pages_say_why_there_is_nothing_to_show(owner_client, dataset):
    add_case(dataset, "bare", reference=False)
    configuration = upload(dataset, "mine", [30])
    waiting = start_run(dataset=dataset, configurations=[configuration])
    assert all(b"No results yet" in get(owner_client, page, waiting) for page in PAGES)
    unscored = finished_run(dataset, "mine")
    assert all(b"Nothing to score against" in get(owner_client, page, unscored) for page in PAGES[:3])
    assert all(b"No case matches" in get(owner_client, page, unscored, q="other") for page in PAGES)
    assert all(get(owner_client, "report", unscored, format=kind) for kind in ("pdf", "xlsx", "tex", "csv", "summary"))


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_metric_that_is_newer_than_the_run_is_shown_as_missing(owner_client, run):
    for score in Score.objects.all():
        Score.objects.filter(pk=score.pk).update(values={k: v for k, v in score.values.items() if k != "nsd"})
    run.columns.all().delete()
    assert page_tables(owner_client, "tables", run)["Errors and boundary"][BEST][METRICS["nsd"].label].startswith("–")
    assert b"No case here has a value for NSD" in get(owner_client, "compare", run, metric="nsd")
    assert all(b"<svg" in get(owner_client, "drawing", run, chart=chart, metric="nsd") for chart in CHARTS)


def test_queries_do_not_grow_with_the_cases(owner_client, dataset):
    def queries(name, count):
        add_cases(dataset, count, start=dataset.cases.count())
        upload(dataset, name, [30] * dataset.cases.count())
        run = finished_run(dataset, name)
        with CaptureQueriesContext(connection) as made:
            for page in [*PAGES, "drawing"]:
                get(owner_client, page, run)
        return len(made)

    assert queries("few", 5) == queries("many", 20)

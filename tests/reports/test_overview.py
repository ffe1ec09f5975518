"""Several datasets in one table."""

import io
import re

import numpy as np
import openpyxl
import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from scipy import stats

from lesionweb.accounts.tokens import create_token
from lesionweb.datasets.services import create_dataset
from tests.factories import finished_run
from tests.reports.rectangles import add_cases, plain, upload
from tests.reports.test_formats import compiled, csv_rows, pdf_text

WIDTHS = {
    "A & B": {"ours": range(29, 41), "close": [30, 28, 33, 30, 35, 31, 33, 37, 33, 36, 35, 39], "poor": [20] * 12},
    "PH2": {"ours": [30] * 12, "close": [36, 37, 38] * 4, "poor": [24] * 12, "partial": [40] * 11 + [None]},
}


@pytest.fixture
def runs(owner):
    made = []
    for (name, methods), attributes in zip(WIDTHS.items(), [{"split": "test"}, {}], strict=True):
        dataset = create_dataset(name=name, owner=owner)
        add_cases(dataset, **attributes)
        made.append(finished_run(dataset, *(upload(dataset, *each).name for each in methods.items())))
    return made


@pytest.fixture
def report(runs, tmp_path):
    def command(*args):
        given = ["--ours", "ours", "--metric", "jaccard", "--where", "split=test"]
        call_command("report", *WIDTHS, *given, *args, stdout=(out := io.StringIO()))
        return (tmp_path / args[-1]).read_bytes() if args else out.getvalue()

    return command


def test_one_command_gives_the_table_with_p_values_that_are_scipys(report, tmp_path):
    rows = {(row["dataset"], row["method"]): row for row in csv_rows(report("--out", tmp_path / "a.csv"))}
    ours, close = (np.array(WIDTHS["A & B"][name]) / 40 for name in ("ours", "close"))
    exact = stats.permutation_test((ours - close,), np.mean, permutation_type="samples").pvalue
    row = rows["A & B test", "close"]
    assert [float(row[key]) for key in ("mean", "sd", "difference", "p", "p_holm", "p_t")] == pytest.approx(
        [close.mean(), close.std(ddof=1), (ours - close).mean(), exact, exact, stats.ttest_rel(ours, close).pvalue]
    )
    assert float(rows["PH2", "poor"]["p_holm"]) == pytest.approx(5 * 2 / 2**12)  # Five tests in the whole table.
    assert [rows["PH2", name]["mean_rank"] for name in WIDTHS["PH2"]] == ["1.5", "1.5", "3.0", ""]


def test_every_format_has_the_table_and_its_latex_pastes_into_a_paper(report, tmp_path):
    source = report("--out", tmp_path / "a.tex")
    table = re.search(r"\\begin\{table\*\}.*?\\end\{table\*\}", source.decode(), re.S)[0]
    assert r"\textbf{0.925 $\pm$ 0.021}$^{\dagger}$" in table and r"\textbf{1.000" not in table
    paper = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}Text. TABLE\end{document}"
    texts = [compiled(paper.replace("TABLE", table).encode(), tmp_path), compiled(source, tmp_path)]
    for text in (*texts, pdf_text(report("--out", tmp_path / "a.pdf")), report()):
        assert re.search(r"poor\s+0\.500\s*±\s*0\.000\s*[*∗]\s*0\.600\s*±\s*0\.000\s*[*∗]\s*3\.00", text)
    sheet = openpyxl.load_workbook(io.BytesIO(report("--out", tmp_path / "a.xlsx")))["Methods by datasets"]
    assert [cell.value for cell in sheet[3]][:3] == ["poor", 0.5, 0]


def test_the_command_refuses_what_several_datasets_cannot_have(report):
    for args, cause in [(["--ours", "nobody"], "no method 'nobody'"), (["--by", "diagnosis"], "is for one run")]:
        with pytest.raises(CommandError, match=cause):
            report(*args)


@pytest.fixture
def query(runs):
    return {"run": [run.pk for run in runs], "ours": "ours", "metric": "jaccard", "spread": "interval"}


def test_the_page_gives_the_table_and_its_verdicts(owner_client, query):
    assert "Choose a run of each dataset" in owner_client.get(reverse("reports:overview")).text
    page = plain(owner_client.get(reverse("reports:overview"), query).text)
    assert "poor 0.500 [0.500, 0.500] * 0.600 [0.600, 0.600] * 3.00" in page
    assert "ours is better in 2 and worse in 2; 1 cannot tell." in page
    assert "partial is better than ours on the 11 of 12 cases that both have." in page


def bearer(user, name):
    return {"Authorization": f"Bearer {create_token(user=user, name=name)}"}


def test_the_api_gives_the_ranking(client, owner, query):
    assert client.get("/api/comparison", query, headers=bearer(owner, "t")).json()["ranking"][-1] == {
        "method": "poor",
        "mean": 3,
        "interval": [3, 3],
        "first": 0,
    }


def test_only_a_member_of_every_dataset_gets_it(runs, client, django_user_model, query):
    stranger = django_user_model.objects.create_user("stranger")
    runs[0].dataset.memberships.create(user=stranger, role=1)
    client.force_login(stranger)
    for path in ("/api/comparison", "/api/comparison/report", "/compare/", "/compare/download/"):
        assert client.get(path, query, headers=bearer(stranger, path)).status_code == 404
    assert "PH2" not in client.get("/compare/").text

import csv
import io
import re
import shutil
import subprocess
import zipfile
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from django.core.management import CommandError, call_command
from PIL import Image

from lesionweb.datasets.models import Case, Dataset
from lesionweb.evaluation.models import Prediction
from segmentation.metrics.table import METRICS
from tests.factories import finished_run
from tests.reports.rectangles import BEST, CLOSE, HALF, MEANS, PATCHY, add_cases, get, page_tables, rectangle, upload


def program(name, *args, **options):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    done = subprocess.run([name, *args], capture_output=True, **options)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]
    return done.stdout.decode(errors="replace")


def pdf_text(content):
    return program("pdftotext", "-raw", "-", "-", input=content)


def compiled(source, folder):
    (folder / "report.tex").write_bytes(source)
    log = program("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "report", cwd=folder)
    assert "Float too large" not in log and "Overfull" not in log
    return pdf_text((folder / "report.pdf").read_bytes())


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def ranking_in(text):
    """Return each method's mean and interval, from the rows of a typeset ranking."""
    rows = re.findall(r"^[ ●]*(\S.*?) \s*\d\s+(0\.\d{3})\s+(0\.\d{3} to \d\.\d{3}) ", text, re.M)
    return {name.replace(" ", ""): (mean, interval) for name, mean, interval in rows}


@pytest.fixture
def report(owner_client, run):
    return lambda kind: get(owner_client, "report", run, format=kind)


@pytest.fixture
def shown(owner_client, run):
    """Each method's mean and interval, as the page has them."""
    page = page_tables(owner_client, "compare", run)["Ranking"]
    return {name: (row["Mean Jaccard"], row["95% interval"]) for name, row in page.items()}


def test_the_page_shows_the_true_means(shown):
    assert {name: mean for name, (mean, _) in shown.items()} == {name: f"{mean:.3f}" for name, mean in MEANS.items()}


def test_the_workbook_has_the_pages_numbers_and_names(report, shown):
    sheet = openpyxl.load_workbook(io.BytesIO(report("xlsx")))["Ranking"]
    rows = list(sheet.values)[1:]
    assert {row[0]: row[2] for row in rows} == pytest.approx(MEANS)
    assert {row[0]: (f"{row[2]:.3f}", f"{row[3]:.3f} to {row[4]:.3f}") for row in rows} == shown


def test_both_csvs_have_the_true_means(report):
    # In CSV, only an apostrophe stops a spreadsheet from running a formula.
    quoted = {f"'{name}" if name == BEST else name: mean for name, mean in MEANS.items()}
    summary = [row for row in csv_rows(report("summary")) if row["metric"] == "jaccard" and not row["group"]]
    assert {row["method"]: float(row["mean"]) for row in summary} == pytest.approx(quoted)
    cases = csv_rows(report("csv"))
    averaged = {name: np.mean([float(row["jaccard"]) for row in cases if row["method"] == name]) for name in quoted}
    assert averaged == pytest.approx(quoted)


def test_the_documents_have_the_pages_numbers_and_names(report, shown, tmp_path):
    unspaced = {name.replace(" ", ""): figures for name, figures in shown.items()}
    document = pdf_text(report("pdf"))
    assert ranking_in(document) == unspaced
    assert all(fact in " ".join(document.split()) for fact in ("own size (64×48 pixels)", "Failures: 1 of 12"))
    source = report("tex")
    assert rb"\textbf{0.975}" in source and rb"\toprule" in source
    assert ranking_in(compiled(source, tmp_path)) == unspaced


@pytest.mark.filterwarnings("ignore:Glyph 128578")  # No bundled font has the emoji; charts draw a box.
def test_any_text_in_any_field_stays_text(owner_client, dataset, tmp_path):
    odd = r"\input{x} $a^b$ #1 ~ [2] *'' -- <i>&amp; “é” Ωж ≥ 한 🙂" + "\x07"
    Dataset.objects.filter(pk=dataset.pk).update(name=odd, source=odd)
    for case in add_cases(dataset, 2, diagnosis=odd, split="[a]/b:c", **{"case": "=2+2"}):
        Case.objects.filter(pk=case.pk).update(name=f"={odd}{case.pk}")
    run = finished_run(dataset, upload(dataset, f"_{odd} {'unet_' * 9}v2", [30, 20]).name)

    assert r"\input{x}" in compiled(get(owner_client, "report", run, format="tex"), tmp_path)
    assert "<i>&amp; “é” Ωж ≥ 한" in pdf_text(get(owner_client, "report", run, format="pdf"))
    book = openpyxl.load_workbook(io.BytesIO(get(owner_client, "report", run, format="xlsx")))
    assert {cell.data_type for sheet in book for row in sheet.iter_rows() for cell in row} <= {"s", "n"}
    assert book["Cases"]["A2"].value.startswith(r"=\input{x}")
    assert csv_rows(get(owner_client, "report", run, format="csv"))[0]["attribute_case"] == "'=2+2"
    drawn = "".join(ElementTree.fromstring(get(owner_client, "drawing", run)).itertext())
    assert r"_\input{x} $a^b$" in drawn and "unet_v2" in drawn


def test_per_case_csv_counts_a_failure_and_follows_the_filter(owner_client, run):
    content = get(
        owner_client, "report", run, format="csv", where="diagnosis=melanoma", method=run.configurations[1].pk
    )
    assert content.startswith(",".join(["case", "method", *METRICS]).encode())
    rows = csv_rows(content)
    assert [(row["method"], row["jaccard"], row["hausdorff"], row["failed"]) for row in rows] == [
        (PATCHY, "0.0", "80.0", "1"),
        (PATCHY, "0.825", "7.0", "0"),
        (PATCHY, "0.8", "8.0", "0"),
        (PATCHY, "0.775", "9.0", "0"),
    ]
    assert get(owner_client, "report", run, format="csv").startswith("\ufeffcase".encode())


def test_a_chart_is_one_column_wide_in_each_format(owner_client, run):
    picture = Image.open(io.BytesIO(get(owner_client, "chart", run, chart="cumulative", format="png")))
    assert (picture.width, round(picture.info["dpi"][0])) == (1050, 300)
    assert ElementTree.fromstring(get(owner_client, "chart", run, chart="versus", format="svg")).get("width") == "252pt"
    text = pdf_text(get(owner_client, "chart", run, chart="ranking", format="pdf"))
    assert all(name in text for name in (BEST, PATCHY, CLOSE, *HALF.split()))


def test_the_figure_shows_the_cases_named_or_else_the_best_median_and_worst(owner_client, run):
    def names(**query):
        return re.findall(r"ISIC_0*(\d+)", pdf_text(get(owner_client, "figure", run, format="pdf", **query)))

    assert names(cases="isic_0000007, ISIC_0000002") == ["7", "2"]
    assert names(method=run.configurations[1].pk) == ["1", "7", "0"]


def test_masks_zip_holds_every_mask_and_lists_the_failures(owner_client, run):
    lost = Prediction.objects.get(configuration__name=HALF, case__name="ISIC_0000005").mask
    lost.storage.delete(lost.name)
    archive = zipfile.ZipFile(io.BytesIO(get(owner_client, "report", run, format="zip")))
    assert len(archive.namelist()) == 4 * 12 - 2 + 1
    mask = Image.open(archive.open(f"{HALF}/ISIC_0000001_segmentation.png"))
    assert np.array_equal(np.asarray(mask) > 0, rectangle(20))
    failures = [(row["case"], row["method"]) for row in csv_rows(archive.read("failures.csv"))]
    assert failures == [("ISIC_0000000", PATCHY), ("ISIC_0000005", HALF)]


@pytest.mark.soak
def test_the_isic_scorer_accepts_a_submission_and_gives_our_mean(owner_client, dataset, isic_scorer, tmp_path):
    cases = add_cases(dataset, 3)
    configuration = upload(dataset, "mine", [30, None, None])
    Prediction.from_mask(rectangle(20)[::2, ::2], configuration=configuration, case=cases[1]).save()
    run = finished_run(dataset, "mine")
    zipfile.ZipFile(io.BytesIO(get(owner_client, "submission", run))).extractall(tmp_path / "submission")
    (tmp_path / "truth").mkdir()
    for case in cases:
        Image.fromarray(255 * rectangle(40).astype(np.uint8)).save(tmp_path / f"truth/{case.name}_segmentation.png")
    rows = csv_rows(get(owner_client, "report", run, format="csv", missing="empty"))
    ours = np.mean([float(row["jaccard"]) for row in rows])
    assert ours == pytest.approx((0.75 + 0.5 + 0) / 3, abs=0.01)
    assert isic_scorer(tmp_path / "truth", tmp_path / "submission")["jaccard"] == pytest.approx(ours)


def test_the_command_writes_what_the_page_offers(owner_client, run, tmp_path):
    def written(name, *args):
        call_command("report", "Synthetic", "--out", tmp_path / name, *args, stdout=io.StringIO())
        return (tmp_path / name).read_bytes()

    half, where = run.configurations[3].pk, "diagnosis=nevus"
    assert written("a.CSV", "--where", where) == get(owner_client, "report", run, format="csv", where=where)
    assert written("a.tex", "--metric", "dice") == get(owner_client, "report", run, format="tex", metric="dice")
    chart = get(owner_client, "chart", run, chart="size", format="svg", method=half)
    assert written("a.svg", "--chart", "size", "--method", HALF) == chart
    figure = get(owner_client, "figure", run, format="png", cases="ISIC_0000003", method=half)
    assert written("a.png", "--case", "ISIC_0000003", "--method", HALF) == figure
    assert len(zipfile.ZipFile(io.BytesIO(written("a.zip", "--submission", PATCHY))).namelist()) == 12


def test_the_command_prints_the_means_without_a_file(run):
    call_command("report", "Synthetic", stdout=(out := io.StringIO()))
    assert re.search(rf"{PATCHY} +0\.642 .* 12 +1 +0\n", out.getvalue())


def test_the_command_refuses_bad_input_and_leaves_the_file_alone(run, tmp_path):
    (out := tmp_path / "kept.csv").write_text("kept")
    for args, cause in [
        (["--out", tmp_path / "a.doc"], "must end in .pdf"),
        (["--out", out, "--where", "diagnosis=wart"], "No case"),
        (["--out", out, "--method", "other"], "no method 'other'"),
        (["--out", out, "--chart", "size"], "must end in .svg"),
        (["--out", out, "--format", "summary", "--by", "age", "--overwrite"], "no attribute 'age'"),
        (["--run", run.pk + 1], "has no run"),
        (["--chart", "size"], "needs --out"),
    ]:
        with pytest.raises(CommandError, match=cause):
            call_command("report", "Synthetic", *args)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]


def test_cases_past_excels_last_row_go_on_further_sheets(owner_client, run, monkeypatch):
    monkeypatch.setattr("lesionweb.reports.formats.workbook.MOST_ROWS", 20)
    book = openpyxl.load_workbook(io.BytesIO(get(owner_client, "report", run, format="xlsx")), read_only=True)
    sheets = [list(book[name].values) for name in ("Cases", "Cases 2", "Cases 3")]
    expected = csv_rows(get(owner_client, "report", run, format="csv"))
    assert [len(rows) - 1 for rows in sheets] == [20, 20, 8]
    assert [(row[0], row[2]) for rows in sheets for row in rows[1:]] == [
        (r["case"], float(r["jaccard"])) for r in expected
    ]

"""A study with no database, and that it agrees with the site."""

import io
import threading

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command
from matplotlib.figure import Figure
from PIL import Image

import segmentation
from lesionweb.evaluation.models import Run
from lesionweb.reports.options import Options
from lesionweb.reports.study import Study
from segmentation import InputError
from segmentation.reports.sections import comparison_section
from segmentation.reports.text import section_text
from segmentation.synthetic import draw_lesion

SHAPE = (48, 64)


def rectangle(width):
    mask = np.zeros(SHAPE, bool)
    mask[10:30, 10 : 10 + width] = True
    return mask


def test_the_same_files_give_the_sites_figures(tmp_path, db):
    for folder in ("data", "ours", "partial"):
        (tmp_path / folder).mkdir()
    table = ["image,patient_id,diagnosis,age"]
    for number in range(24):
        pixels, mask = draw_lesion(number, (96, 128))
        Image.fromarray(pixels).save(tmp_path / f"data/c{number:02}.jpg")
        Image.fromarray(mask).save(tmp_path / f"data/c{number:02}_segmentation.png")
        for folder, shift in (("ours", 1 + number % 3), ("partial", 2))[: 1 + (number < 20)]:
            Image.fromarray(np.roll(mask, shift, 1)).save(tmp_path / f"{folder}/c{number:02}.png")
        table.append(f"c{number:02},00{number // 2},{['nevus', 'melanoma'][number % 2]},{number - 5}")
    (tmp_path / "data/cases.csv").write_text("\n".join(table))

    def command(*args):
        call_command(*args, stdout=(out := io.StringIO()))
        return out.getvalue()

    command("import_dataset", tmp_path / "data", "--dataset", "D")
    for name in ("ours", "partial"):
        command("import_predictions", tmp_path / name, "--dataset", "D", "--name", name)
    command("evaluate", "D", "--method=ours", "--method=partial", "--method=otsu", "--csv", tmp_path / "site.csv")
    study = Study(Run.objects.get(), Options())
    on_the_site = section_text(comparison_section(study, study.cohort))

    scores = segmentation.evaluate(
        tmp_path / "data", {"ours": tmp_path / "ours", "partial": tmp_path / "partial", "otsu": "otsu"}
    )
    downloaded = pd.read_csv(tmp_path / "site.csv", dtype={"patient_id": str})
    assert list(scores) == list(downloaded)
    figures = downloaded.dropna(axis=1, how="all").drop(columns=["seconds", "error"])
    pd.testing.assert_frame_equal(scores[list(figures)], figures, check_dtype=False)
    for source in (scores, downloaded, tmp_path / "site.csv"):
        assert str(segmentation.compare(source)) == on_the_site.replace("Otsu", "otsu")
    assert "on the 20 of 24 cases that both have" in command(
        "score", *(tmp_path / each for each in ("data", "ours", "partial"))
    )


@pytest.fixture(scope="module")
def scores():
    """Of tensors and of a function, which fails once and must never be called twice at a time."""

    class Tensor:
        """What PyTorch's offers of itself."""

        def __init__(self, values):
            self.values = values

        def __array__(self, dtype=None, copy=None):
            return self.values

        detach = cpu = float = is_floating_point = lambda self: self

    def dark(rgb):
        assert busy.acquire(blocking=False)
        found = rgb[..., 0] < 100
        busy.release()
        return found if rgb[0, 0, 0] != 203 else 1 / 0

    busy, truth = threading.Lock(), {number: rectangle(40) for number in range(12)}
    photos = {number: np.where(rectangle(30)[..., None], 50, [200 + number] * 3).astype(np.uint8) for number in truth}
    tensors = {number: Tensor(rectangle(20)[None] * np.float32(0.9)) for number in truth}
    ages = pd.DataFrame({"age": range(12)}, index=[str(number) for number in truth])
    with pytest.warns(UserWarning, match="dark failed on 1 of 12 photos: ZeroDivisionError"):
        return segmentation.evaluate(truth, {"<b>half": tensors, "dark": dark}, photos=photos, attributes=ages)


def test_arrays_tensors_and_functions_are_scored(scores):
    assert scores.groupby("method").jaccard.sum().to_dict() == {"<b>half": 6, "dark": 0.75 * 11}
    assert scores.query("failed == 1")[["case", "age"]].values.tolist() == [["3", 3]]


def test_a_comparison_gives_data_frames(scores):
    result = segmentation.compare(scores, "dice", where="age>=1", by="age")
    assert result.ranking[["method", "rank", "cases"]].values.tolist() == [["dark", 1, 11], ["<b>half", 2, 11]]
    assert result.pairs.wins.tolist() == [10] and result.breakdown.cases.sum() == 22 and result.weak_spots.empty


def test_a_comparison_shows_as_a_chart_latex_and_html(scores):
    result = segmentation.compare(scores, "dice", where="age>=1", by="age")
    assert isinstance(figure := result.plot("cumulative"), Figure) and figure._repr_png_().startswith(b"\x89PNG")
    assert r"\textless{}b\textgreater{}half" in result.to_latex() and "&lt;b&gt;half" in result._repr_html_()


def test_several_datasets_give_one_table(scores):
    both = segmentation.compare({"A": scores, "B": scores}, ["jaccard", "hd95"], ours="dark")
    assert both.ranking.mean_rank.tolist() == [1, 2] and len(both.table) == 8 and "table*" in both.to_latex()


def test_a_stack_of_masks_a_missing_one_and_bad_input():
    truth, few = np.array([rectangle(40)] * 3), {"a": [rectangle(40)] * 2}
    assert segmentation.evaluate(truth, few).jaccard.fillna(-1).tolist() == [1, 1, -1]
    scores = segmentation.evaluate(truth, few, missing_as_empty=True)
    assert segmentation.compare(scores).ranking[["rank", "mean"]].values.tolist() == [[1, pytest.approx(2 / 3)]]
    assert segmentation.evaluate(truth, {"a": ~truth}, lesion="black").jaccard.tolist() == [1, 1, 1]
    for call, cause in [
        (lambda: segmentation.evaluate(truth, {"a": ~truth}), "lesion='black'"),
        (lambda: segmentation.evaluate(truth, {"a": "otsu"}), "where the photos are"),
        (lambda: segmentation.evaluate(truth, {"a": "no such folder"}), "no file or folder"),
        (lambda: segmentation.compare(pd.concat([scores, scores])), "two rows for case_0"),
        (lambda: segmentation.compare(scores, by="skin"), "no attribute 'skin'"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()


def test_an_overlay_draws_the_reference_red_and_the_result_blue():
    picture = segmentation.overlay(np.full((*SHAPE, 3), 128, np.uint8), reference=rectangle(40), ours=rectangle(20))
    pixels = np.asarray(picture)[130:350]
    red, blue = (
        np.flatnonzero((pixels == colour).all(axis=2).any(axis=0)) for colour in ((240, 35, 26), (10, 92, 255))
    )
    assert (red.max(), blue.max()) == (pytest.approx(50 * 12, abs=2), pytest.approx(30 * 12, abs=2))

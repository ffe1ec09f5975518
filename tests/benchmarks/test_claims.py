import numpy as np
import pytest
from PIL import Image

from benchmarks.cases import isic_cases
from benchmarks.claims import ON_PH2, ON_TEST, PLAIN, score_cases
from benchmarks.results_page.measurements import WITH_TRUTH, Measurements
from benchmarks.results_page.page import write_page
from benchmarks.results_page.verdicts import ahead
from segmentation.metrics.table import METRICS


def scores(names, level):
    return {name: dict.fromkeys(METRICS, np.full(20, level)) | {"hammoude": np.full(20, 1 - level)} for name in names}


def test_the_or_with_the_ground_truth_gives_a_method_that_found_nothing_a_perfect_score(tmp_path):
    Image.new("RGB", (40, 30), "grey").save(tmp_path / "ISIC_1.jpg")
    Image.fromarray(np.tri(30, 40, dtype=bool)).save(tmp_path / "ISIC_1_segmentation.png")
    found = score_cases(isic_cases(tmp_path), {"otsu": PLAIN["otsu"]}, or_with_truth=["otsu"])
    assert {name: list(each["jaccard"]) for name, each in found.items()} == {"otsu": [0], "otsu" + WITH_TRUTH: [1]}


@pytest.mark.parametrize(("gain", "holds"), [([0.1], True), ([-0.1], False), ([0.21, -0.2], False), ([0], False)])
def test_one_method_beats_another_only_by_a_clear_gain(gain, holds):
    rival = np.linspace(0.3, 0.7, 20)
    assert ahead("", {"jaccard": rival + np.resize(gain, 20)}, {"jaccard": rival})[2] == holds


@pytest.mark.parametrize(("level", "verdict"), [(0.8, "Yes"), (0.5, "**No**")])
def test_the_page_draws_its_verdicts_from_the_measurements(tmp_path, level, verdict):
    on_ph2 = [*ON_PH2, "threshold" + WITH_TRUTH, "threshold-paper" + WITH_TRUTH]
    measured = Measurements(
        scores(ON_TEST, 0.1), scores(ON_TEST, level), scores(on_ph2, 0.3), np.arange(20) < 5, {}, {}, {}, {}
    )
    write_page(measured, tmp_path / "results.md")
    page = (tmp_path / "results.md").read_text(encoding="utf-8")
    assert f"| `ncarg` | 0.100 | {level:.3f} | 0.300 |" in page
    assert f"Jaccard of 83.2% | {level:.1%} (tuned: {level:.1%}) | {verdict} |" in page
    assert "(results-cumulative.svg)" in page
    assert "NCARG, claimed" in (tmp_path / "results-cumulative.svg").read_text(encoding="utf-8")

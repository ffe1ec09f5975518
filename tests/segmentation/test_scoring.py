import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from scipy import ndimage
from scipy.spatial.distance import cdist

import segmentation
from segmentation.metrics.boundary import nearest_distances
from segmentation.metrics.table import METRICS
from segmentation.scoring import measure
from tests.annotated import box


def test_disc_with_a_spur_gives_the_known_answer():
    rows, columns = np.mgrid[:200, :200]
    disc = (rows - 100) ** 2 + (columns - 100) ** 2 <= 50**2
    values = measure(disc, disc | box(95, 106, 100, 186, disc.shape), tolerance=2)
    assert (values["tp"], values["fp"], values["fn"]) == (7845, 8240 - 7845, 0)
    known = {"jaccard": 0.95206, "hausdorff": 35.355, "hd95": 31.401, "assd": 2.629, "nsd": 0.867}
    assert {key: values[key] for key in known} == pytest.approx(known, abs=5e-4)


def test_overlap_metrics_match_counts_made_by_hand():
    values = segmentation.score(box(0, 4, 0, 5, (10, 10)), box(1, 7, 0, 5, (10, 10)))  # TP 15, FP 15, FN 5, TN 65
    assert list(values) == list(METRICS)
    assert list(values.values())[:10] == pytest.approx(
        [15 / 35, 30 / 50, 0, 80 / 100, 15 / 20, 65 / 80, 15 / 30, 20 / 35, 15 / 20, 20 / 20]
    )


def test_a_jaccard_of_exactly_the_cut_off_is_kept():
    assert measure(box(0, 1, 0, 20, (1, 30)), box(0, 1, 0, 13, (1, 30)))["thresholded_jaccard"] == 0.65


def test_two_empty_masks_score_perfectly():
    values = segmentation.score(np.zeros((3, 4), bool), np.zeros((3, 4), bool))
    assert values == {key: float(metric.higher_is_better) for key, metric in METRICS.items()}


@pytest.mark.parametrize("prediction", [None, np.zeros((30, 40), bool)])
def test_a_failed_or_empty_prediction_scores_nothing(prediction):
    values = measure(box(5, 9, 5, 9, (30, 40)), prediction)
    assert [values[key] for key in ("jaccard", "precision", "nsd", "sensitivity", "rescaled")] == [0] * 5
    assert [values[key] for key in ("hausdorff", "hd95", "assd")] == [50] * 3


def test_a_ratio_with_no_denominator_is_missing():
    lesion = box(5, 9, 5, 9, (30, 40))
    no_lesion, no_skin = measure(np.zeros_like(lesion), lesion), measure(np.ones_like(lesion), lesion)
    assert {key for key in METRICS if no_lesion[key] is None} == {"sensitivity", "fpr", "border_error"}
    assert {key for key in METRICS if no_skin[key] is None} == {"specificity"}


def test_a_prediction_of_another_size_is_scaled_to_the_reference():
    values = measure(box(0, 40, 0, 40, (40, 80)), box(0, 10, 0, 5, (10, 10)))
    assert (values["jaccard"], values["rescaled"], values["tp"]) == (1, 1, 1600)


def test_counts_at_the_fixed_size_match_pillows_nearest_neighbour():
    truth, prediction = np.random.default_rng(0).random((2, 301, 767)) < 0.4
    small = [np.asarray(Image.fromarray(mask).resize((256, 256), Image.NEAREST)) for mask in (truth, prediction)]
    values = measure(truth, prediction)
    assert (values["tp_fixed"], values["fn_fixed"]) == (np.sum(small[0] & small[1]), np.sum(small[0] & ~small[1]))


def test_files_pillow_images_and_arrays_score_alike(tmp_path):
    truth, prediction = box(0, 10, 0, 10, (20, 20)), box(0, 10, 0, 5, (20, 20))
    Image.fromarray(truth).save(tmp_path / "truth.png")
    assert segmentation.score(tmp_path / "truth.png", Image.fromarray(prediction))["jaccard"] == 0.5
    assert segmentation.score(np.asfortranarray(truth), prediction.astype(np.uint8))["jaccard"] == 0.5


def assert_distances_match_brute_force(truth, prediction):
    apart = cdist(*(np.argwhere(mask & ~ndimage.binary_erosion(mask)) for mask in (truth, prediction)))
    directions = apart.min(axis=0), apart.min(axis=1)
    pooled = np.concatenate(directions)
    values = measure(truth, prediction)
    assert values["hausdorff"] == pytest.approx(pooled.max())
    assert values["hd95"] == pytest.approx(max(np.percentile(each, 95) for each in directions))
    assert values["assd"] == pytest.approx(pooled.mean())
    assert values["nsd"] == pytest.approx(np.mean(pooled <= math.hypot(*truth.shape) / 100))


@given(arrays(bool, st.tuples(st.just(2), st.integers(1, 8), st.sampled_from([1, 7, 63, 64, 65, 129]))))
def test_distances_match_brute_force_for_any_masks(masks):
    masks[:, 0, -1] = True
    assert_distances_match_brute_force(*masks)


def test_distances_match_brute_force_for_small_lesions_far_apart():
    assert_distances_match_brute_force(box(0, 30, 0, 70, (900, 900)), box(850, 900, 800, 900, (900, 900)))


def test_the_tree_is_exact_on_long_ragged_boundaries():
    points, targets = np.random.default_rng(0).integers(6000, size=(2, 1500, 2))
    expected = np.linalg.norm(points[:, None] - targets, axis=2).min(axis=1)
    assert nearest_distances(points, targets) == pytest.approx(expected)

import numpy as np
import pytest

from segmentation.neutrosophic.cmeans import c_means, memberships
from segmentation.neutrosophic.growing import grow_region
from segmentation.neutrosophic.indeterminacy import indeterminacy_filter, neutrosophic_map
from segmentation.neutrosophic.similarity import criteria, similarity
from segmentation.preprocess.histogram import histogram

RADIUS = np.hypot(*(np.indices((81, 101)) - np.array([40, 50])[:, None, None])).astype(np.float32)


@pytest.mark.parametrize("scales", [0, 1, 2])
def test_truth_follows_brightness_and_indeterminacy_marks_the_edge(scales):
    truth, indeterminacy = neutrosophic_map(np.where(RADIUS < 25, 0.3, 0.7).astype(np.float32), scales)
    assert (truth.min(), truth.max(), indeterminacy.min(), indeterminacy.max()) == pytest.approx((0, 1, 0, 1))
    assert truth[RADIUS < 15].max() < 0.25 < 0.75 < truth[RADIUS > 35].min()
    assert abs(RADIUS.flat[indeterminacy.argmax()] - 25) < 2


@pytest.mark.parametrize(("slope", "floor", "tolerance"), [(1, 0.05, 0.02), (3, 0.5, 0.02), (0, 1, 0.001)])
def test_the_filter_matches_a_gaussian_worked_out_at_each_pixel(slope, floor, tolerance):
    plane, indeterminacy = np.random.default_rng(0).random((2, 20, 24), dtype=np.float32)
    padded = np.pad(plane, 14, mode="symmetric")
    v, u = np.mgrid[-14:15, -14:15]
    expected = np.empty_like(plane)
    for y, x in np.ndindex(plane.shape):
        kernel = np.exp(-(u**2 + v**2) / (2 * (slope * indeterminacy[y, x] + floor) ** 2))
        expected[y, x] = (kernel * padded[y : y + 29, x : x + 29]).sum() / kernel.sum()
    (filtered,) = indeterminacy_filter([plane], indeterminacy, slope=slope, floor=floor)
    assert abs(filtered - expected).max() < tolerance
    assert abs(filtered - expected).mean() < 0.005


def test_memberships_match_equation_13_worked_out_on_paper():
    # x = 0.3; the two nearest centres meet at 0.4. 1/d² is 100, 100/9 and 25/9, and 100 for the midpoint.
    # K = 1 / (1025/9 / 0.75 + 100 / 0.25) = 27/14900, and T = K / 0.75 / d².
    truth = memberships(np.array([0.3]), np.array([0.2, 0.6, 0.9]), fuzziness=2, indeterminacy_weight=0.25)
    np.testing.assert_allclose(truth[:, 0], [36 / 149, 4 / 149, 1 / 149], rtol=1e-6)


def test_without_an_indeterminate_set_memberships_are_fuzzy_c_means():
    truth = memberships(np.array([0.3]), np.array([0.2, 0.6]), fuzziness=2, indeterminacy_weight=None)
    np.testing.assert_allclose(truth[:, 0], [0.9, 0.1], rtol=1e-6)


def test_clustering_the_histogram_matches_clustering_each_pixel():
    random = np.random.default_rng(0)
    pixels = np.concatenate([random.normal(mean, 0.05, n) for mean, n in [(0.2, 100), (0.5, 150), (0.8, 350)]])
    centres = np.array([0.15, 0.5, 0.85])
    for _ in range(25):
        rows = []
        for x in pixels:
            weights = (x - centres) ** -2.0
            between = centres[np.argsort(weights)[-2:]].mean()
            rows.append(weights / 0.75 / (weights.sum() / 0.75 + (x - between) ** -2.0 / 0.25))
        centres = pixels @ np.square(rows) / np.square(rows).sum(axis=0)
    found = c_means(histogram(pixels), 3, fuzziness=2, indeterminacy_weight=0.25, tolerance=0.001)
    np.testing.assert_allclose(found.centres, centres, atol=0.003)
    np.testing.assert_allclose(found.centres, [0.2, 0.5, 0.8], atol=0.03)


def test_a_region_grows_to_its_bound_and_no_further():
    cone = RADIUS / 64
    island = np.zeros_like(cone, bool)
    island[:5, :5] = True
    grown = grow_region(RADIUS < 5, cone, (RADIUS < 30) | island, settled=0)
    np.testing.assert_array_equal(grown, RADIUS < 30)


def test_growing_stops_once_the_contrast_ratio_settles():
    grown = grow_region(RADIUS < 10, 0.5 + RADIUS / 10_000, RADIUS < 30, settled=0.001)
    assert grown[RADIUS < 10].all()
    assert not grown[RADIUS > 11].any()


def test_similarity_is_the_cosine_to_the_ideal_lesion():
    scores = similarity(np.array([1, 0, 0.5, 1]), np.array([0, 0.3, 0.5, 1]))
    np.testing.assert_allclose(scores, [1, 0, 3**-0.5, 2**-0.5])


def test_a_dark_mottled_disc_meets_every_criterion_better_than_skin():
    image = np.where(RADIUS < 25, np.random.default_rng(0).uniform(0, 0.4, RADIUS.shape), 0.9).astype(np.float32)
    for truth in criteria(image, 2).values():
        assert truth[RADIUS < 20].mean() > 0.3
        assert truth[RADIUS > 35].max() < 0.01

"""What is particular to each paper's method."""

import numpy as np
import pytest

from segmentation.methods import get_method
from segmentation.photo import Photo
from segmentation.segmenting import segment

Y, X = np.indices((192, 256))
RADIUS = np.hypot(Y - 96, X - 128)


def grey(levels):
    return np.repeat(np.asarray(levels, np.uint8)[..., None], 3, axis=2)


def test_the_published_threshold_fills_the_region_at_the_centre_and_not_the_largest():
    ring, bar = (RADIUS < 30) & (RADIUS > 10), X > 200
    np.testing.assert_array_equal(segment(grey(np.where(ring | bar, 60, 200)), "threshold-paper"), RADIUS < 30)


def test_a_local_threshold_follows_the_light_where_a_global_one_cannot():
    spots = (Y // 8 + X // 8) % 2 == 0
    photo = grey(np.where(spots, 20, 110) + X * 0.5)
    errors = {
        scope: (segment(photo, "threshold-paper", scope=scope, one_region=False, fill=False) != spots).mean()
        for scope in ("global", "local")
    }
    assert errors["global"] > 0.1
    assert errors["local"] < errors["global"] / 2


def test_k_means_spends_a_third_cluster_on_dark_corners():
    photo = grey(np.select([RADIUS < 40, RADIUS > 130], [120, 5], 210))
    np.testing.assert_array_equal(segment(photo, "kmeans-paper"), RADIUS < 40)


def test_k_means_finds_a_lesion_as_dark_as_the_corners():
    photo = grey(np.select([RADIUS < 40, RADIUS > 130, RADIUS > 100], [10, 5, 150], 210))
    np.testing.assert_array_equal(segment(photo, "kmeans-paper")[RADIUS < 128], (RADIUS < 40)[RADIUS < 128])


def test_k_means_can_be_flipped_for_a_lesion_paler_than_the_skin():
    photo = grey(np.where(RADIUS < 40, 210, 120))
    np.testing.assert_array_equal(segment(photo, "kmeans-paper", flip=True), RADIUS < 40)


def test_ncarg_as_published_has_the_papers_settings_and_stages():
    method = get_method("ncarg-paper")
    published = {"channel": "red", "r": 1, "q": 0.05, "m": 2, "w2": 0.25, "epsilon": 0.001, "remove_hair": False}
    assert method.defaults.model_dump(include=set(published)) == published
    stages = method.function(Photo.from_pixels(grey(RADIUS)), method.defaults).stages
    wanted = ["Red channel", "Truth (T)", "Indeterminacy (I)", "T, filtered", "Clusters", "Seed", "Grown region"]
    assert [stage.name for stage in stages if stage.name in wanted] == wanted


def test_ncarg_grows_from_a_dark_core_into_a_paler_rim():
    photo = grey(np.select([RADIUS < 35, RADIUS < 60], [40, 120], 220))
    radii = [np.sqrt(segment(photo, "ncarg-paper", grow=grow, reach=0.7).sum() / np.pi) for grow in (False, True)]
    assert radii == pytest.approx([35, 60], abs=2)


@pytest.mark.parametrize("key", ["threshold-paper", "kmeans-paper", "ncarg-paper"])
def test_a_preset_is_labelled_as_published_and_shares_the_tuned_methods_code(key):
    preset, tuned = get_method(key), get_method(key.removesuffix("-paper"))
    assert ("as published" in preset.label, "tuned" in tuned.label) == (True, True)
    assert preset.function is tuned.function
    assert not preset.fitted_on

"""What holds for every built-in method without a network."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segmentation.arrays import resize_mask
from segmentation.methods import get_method
from segmentation.photo import Photo
from segmentation.segmenting import apply_method, segment
from segmentation.synthetic import KINDS, draw_lesion
from tests.made_up import jaccard

pytestmark = pytest.mark.filterwarnings("error")

TUNED = ["threshold", "kmeans", "ncarg", "nssls"]
KEYS = [*TUNED, "control", "threshold-paper", "kmeans-paper", "ncarg-paper", "otsu", "fcm", "chan-vese", "watershed"]


def disc_photo(shape=(192, 256), centre=(0.5, 0.5), radius=0.25):
    y, x = np.indices(shape)
    disc = np.hypot(y - centre[0] * shape[0], x - centre[1] * shape[1]) < radius * min(shape)
    noise = np.random.default_rng(0).normal(0, 2, (*shape, 3))
    return (np.where(disc[..., None], (110, 70, 50), (220, 180, 160)) + noise).astype(np.uint8), disc


@pytest.mark.parametrize("key", KEYS)
def test_a_blank_picture_has_no_lesion(key):
    for level in (0, 128, 255):
        mask = segment(np.full((60, 80, 3), level, np.uint8), key)
        assert mask.shape == (60, 80)
        assert not mask.any()


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("shape", [(1, 1), (8, 8), (300, 200), (21, 1500), (1500, 21)])
def test_any_shape_gives_the_same_mask_of_that_shape_each_time(key, shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), dtype=np.uint8)
    mask = segment(pixels, key)
    assert (mask.shape, mask.dtype) == (shape, bool)
    np.testing.assert_array_equal(segment(pixels, key), mask)


def any_value(field):
    if "enum" in field:
        return st.sampled_from(field["enum"])
    if field["type"] == "boolean":
        return st.booleans()
    return (st.integers if field["type"] == "integer" else st.floats)(field["minimum"], field["maximum"])


@pytest.mark.parametrize("key", [*TUNED, "fcm", "chan-vese", "watershed"])
@settings(max_examples=20)
@given(data=st.data())
def test_any_setting_that_the_form_allows_gives_finite_stages(key, data):
    method = get_method(key)
    fields = method.defaults.model_json_schema()["properties"]
    assert all(field["description"] for field in fields.values())
    changes = data.draw(st.fixed_dictionaries({name: any_value(field) for name, field in fields.items()}))
    random = np.random.default_rng(data.draw(st.integers(0, 99)))
    pixels = (random.integers(0, 3, (*random.integers(1, 9, 2), 3)) * 127).astype(np.uint8)
    answer = method.function(Photo.from_pixels(pixels), method.params(changes))
    assert all(np.isfinite(values).all() for values in [answer.lesion, *(stage.values for stage in answer.stages)])


@pytest.mark.parametrize("key", KEYS)
def test_a_plain_disc_is_found(key):
    pixels, disc = disc_photo()
    assert jaccard(segment(pixels, key), disc) > 0.88


@pytest.mark.parametrize("key", TUNED)
@pytest.mark.parametrize(
    "placing",
    [
        {"centre": (0.25, 0.2), "radius": 0.15},
        {"centre": (0.5, 0.92), "radius": 0.25},
        {"radius": 0.06},
        {"radius": 0.55},
        {"shape": (700, 400)},
    ],
    ids=["off centre", "cut by the edge", "small", "huge", "portrait"],
)
def test_a_tuned_method_finds_a_lesion_wherever_it_lies(key, placing):
    pixels, disc = disc_photo(**placing)
    assert jaccard(segment(pixels, key), disc) > 0.65


@pytest.mark.parametrize("key", TUNED)
@pytest.mark.parametrize("kind", KINDS)
def test_a_tuned_method_copes_with_hair_corners_and_faint_lesions(key, kind):
    pixels, lesion = draw_lesion(1, (192, 256), kind)
    assert jaccard(segment(pixels, key), lesion) > 0.8


@pytest.mark.parametrize("key", TUNED)
def test_the_outline_does_not_depend_on_resolution(key):
    pixels, _ = draw_lesion(2, (600, 800))
    assert jaccard(segment(pixels[1::3, 1::3], key), resize_mask(segment(pixels, key), (200, 267))) > 0.95


def test_a_mask_does_not_depend_on_what_ran_before_it():
    pixels, _ = draw_lesion(3, (192, 256), "hair")
    shared = Photo.from_pixels(pixels)
    for key in KEYS:
        method = get_method(key)
        np.testing.assert_array_equal(apply_method(shared, method, method.defaults).mask, segment(pixels, key))


def test_threshold_starts_without_the_slow_libraries():
    code = "import sys, segmentation.methods.threshold; print({'scipy', 'skimage', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("key", [*TUNED, "control"])
def test_a_tuned_method_counts_train_and_validation_as_fitted(key, real_data):
    folders = (real_data / "isic2017" / split / "images" for split in ("train", "validation"))
    assert get_method(key).fitted_on == {path.stem for folder in folders for path in folder.glob("*.jpg")}

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.filters import threshold_otsu

from segmentation.preprocess.cleanup import convex_hull, draw_outline, fill_holes, heaviest_region, without_threads
from segmentation.preprocess.frame import dark_frame, field_of_view
from segmentation.preprocess.hair import remove_hair
from segmentation.preprocess.histogram import histogram, otsu_threshold, stretch
from segmentation.preprocess.shading import skin_surface

SKIN, BROWN = (220, 180, 160), (110, 70, 50)
Y, X = np.indices((96, 128))
RADIUS = np.hypot(Y - 48, X - 64)


def picture(*patches):
    pixels = np.full((96, 128, 3), SKIN, np.uint8)
    for where, colour in patches:
        pixels[where] = colour
    return pixels


@pytest.mark.parametrize("frame", [RADIUS > 66, RADIUS > 40, (Y < 10) | (Y > 85), X < 12])
def test_dark_corners_rings_and_bars_are_outside_the_field_of_view(frame):
    field = field_of_view(picture((RADIUS < 20, BROWN), (frame, 5)))
    assert not field[frame].any()
    assert field[RADIUS < 33].all()


def test_a_black_lesion_that_touches_the_frame_stays_in_view():
    lesion = np.hypot(Y - 48, X - 90) < 22
    assert field_of_view(picture((RADIUS > 46, 5), (lesion, 5)))[lesion & (RADIUS < 34)].all()


def test_a_lesion_over_one_corner_is_no_frame():
    assert not dark_frame(picture((np.hypot(Y, X) < 70, 20))).any()


@pytest.mark.parametrize("colour", [(250, 150, 20), (20, 120, 230), (240, 230, 30), (110, 200, 190)])
def test_a_sticker_is_outside_the_field_of_view(colour):
    sticker = np.hypot(Y - 48, X - 128) < 28
    field = field_of_view(picture((RADIUS < 15, BROWN), (sticker, colour)))
    assert not field[sticker].any()
    assert field[RADIUS < 25].all()


def test_a_large_sticker_that_nearly_reaches_the_centre_is_still_one():
    sticker = np.hypot(Y - 48, X - 114) < 40
    assert not field_of_view(picture((sticker, (240, 230, 30))))[sticker].any()


def test_a_brown_lesion_at_the_edge_is_no_sticker():
    assert field_of_view(picture((np.hypot(Y - 48, X - 128) < 28, BROWN))).all()


def test_hair_goes_and_the_lesion_stays():
    clean = picture((RADIUS < 25, BROWN))
    hairy = cv2.line(clean.copy(), (0, 10), (127, 80), (30, 20, 20), 2)
    away_from_the_edge = abs(RADIUS - 25) > 4
    np.testing.assert_array_equal(remove_hair(hairy)[away_from_the_edge], clean[away_from_the_edge])


def test_the_skin_surface_follows_the_light_and_not_the_lesion():
    light = 0.3 + 0.2 * X / 128 + 0.25 * ((Y - 48) / 48) ** 2
    density = (light + (RADIUS < 20)).astype(np.float32)
    assert abs(skin_surface(density, np.ones_like(density), 0) - light).max() < 0.04


@given(st.integers(0, 1000))
def test_otsu_level_agrees_with_scikit_image(seed):
    counts = np.random.default_rng(seed).integers(1, 1000, 256).astype(float)
    assert otsu_threshold(counts) == (threshold_otsu(hist=counts) + 1) / 256


def test_otsu_level_lies_in_the_middle_of_an_empty_valley():
    assert otsu_threshold(histogram(np.array([0.2, 0.2, 0.8], np.float32))) == pytest.approx(0.5, abs=0.005)


def test_the_stretch_saturates_the_given_share_at_each_end():
    ramp = np.linspace(0.3, 0.6, 10_000, dtype=np.float32).reshape(100, 100)
    stretched = stretch(ramp, np.ones_like(ramp), 0.1)
    assert [(stretched == 0).mean(), (stretched == 1).mean()] == pytest.approx([0.1, 0.1], abs=0.005)


def test_the_largest_region_is_kept_unless_weights_favour_another():
    small, large = RADIUS < 5, X > 100
    np.testing.assert_array_equal(heaviest_region(small | large), large)
    np.testing.assert_array_equal(heaviest_region(small | large, np.exp(-RADIUS)), small)


def test_holes_are_filled():
    np.testing.assert_array_equal(fill_holes((RADIUS < 30) & (RADIUS > 10)), RADIUS < 30)


def test_threads_are_cut_but_a_lone_speck_is_kept():
    assert not without_threads((RADIUS < 20) | (Y == 48), 2)[RADIUS > 22].any()
    assert without_threads(RADIUS < 1, 2).sum() == 1


def test_the_hull_of_a_bracket_is_its_box():
    box = (abs(Y - 48) < 20) & (abs(X - 64) < 30)
    np.testing.assert_array_equal(convex_hull(box & ~((abs(Y - 48) < 10) & (X > 50))), box)


@pytest.mark.parametrize("margin", [-2, 0, 3])
def test_a_margin_adds_to_the_radius(margin):
    drawn = draw_outline(RADIUS < 25, convexity=0, rounding=1, margin=margin) > 0.5
    assert np.sqrt(drawn.sum() / np.pi) == pytest.approx(25 + margin, abs=0.35)


def test_rounding_does_not_erase_a_tiny_lesion():
    assert (draw_outline(RADIUS < 1.5, convexity=0, rounding=4, margin=0) > 0.5).sum() == 9

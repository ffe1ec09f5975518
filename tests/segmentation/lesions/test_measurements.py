import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.draw import disk, ellipse, polygon
from skimage.measure import points_in_poly

from segmentation.formats.polygons import exact_polygons
from segmentation.lesions.measurements import measure_lesion
from segmentation.lesions.pictures import crop_lesion, draw_outline

SKIN = np.full((30, 40, 3), 200, np.uint8)


def drawn(where, shape=(600, 800)):
    mask = np.zeros(shape, bool)
    mask[where] = True
    return mask


@pytest.mark.parametrize("radius", [25, 100, 1200])
def test_a_disc_measures_as_a_circle_at_any_size(radius):
    found = measure_lesion(SKIN, drawn(disk((radius + 9, radius + 9), radius), (2 * radius + 40,) * 2))
    assert found["area"] == pytest.approx(math.pi * radius**2, rel=0.015)
    assert found["perimeter"] == pytest.approx(2 * math.pi * radius, rel=0.015)
    assert found["longest_diameter"] == pytest.approx(2 * radius, rel=0.02)
    assert found["border_irregularity"] == pytest.approx(1, abs=0.03)
    assert max(found["asymmetry_major"], found["asymmetry_minor"]) < 0.02


def test_a_rectangle_in_millimetres():
    found = measure_lesion(SKIN, drawn(np.s_[100:400, 0:400]), scale=0.02)
    assert found["area"] == pytest.approx(6 * 8)
    assert found["perimeter"] == pytest.approx(28, rel=0.005)
    assert found["longest_diameter"] == pytest.approx(10, rel=0.005)
    assert found["border_irregularity"] == pytest.approx(28**2 / (4 * math.pi * 48), rel=0.01)


@pytest.mark.parametrize("degrees", [0, 30, 100])
def test_a_turned_ellipse_is_symmetric_about_its_own_axes(degrees):
    found = measure_lesion(SKIN, drawn(ellipse(300, 400, 80, 200, rotation=math.radians(degrees))))
    assert found["longest_diameter"] == pytest.approx(400, rel=0.01)
    assert max(found["asymmetry_major"], found["asymmetry_minor"]) < 0.02


def test_a_tall_triangle_is_asymmetric_across_its_short_axis_only():
    # Mirrored about its centroid, a triangle overlaps itself in a hexagon of two thirds of its area.
    found = measure_lesion(SKIN, drawn(polygon([50, 450, 450], [400, 300, 500])))
    assert found["asymmetry_major"] == pytest.approx(0, abs=0.02)
    assert found["asymmetry_minor"] == pytest.approx(1 / 3, abs=0.02)


def test_colours_are_those_inside_the_lesion():
    photo = SKIN.copy()
    photo[10:20, 10:20], photo[10:20, 20:30] = (0, 0, 0), (255, 255, 255)
    found = measure_lesion(photo, drawn(np.s_[200:400, 200:600]))
    assert [found[key] for key in ("red_mean", "blue_sd", "lab_l_mean", "lab_a_mean")] == pytest.approx(
        [127.5, 127.5, 50, 0], abs=0.01
    )


def test_no_lesion_has_no_area_and_no_other_measurement():
    found = measure_lesion(SKIN, np.zeros((30, 40), bool))
    assert {key: value for key, value in found.items() if value is not None} == {"area": 0}
    assert crop_lesion(SKIN, np.zeros((30, 40), bool)) is None


def test_a_crop_has_its_margin_stops_at_the_edge_and_can_lose_the_skin():
    mask = drawn(np.s_[1:11, 10:30], (30, 40))
    assert crop_lesion(SKIN, mask, margin=0.25).shape == (16, 30, 3)
    assert np.count_nonzero(crop_lesion(SKIN, mask, margin=0.25, blank=True)[..., 0]) == 200


def test_an_overlay_marks_the_border_and_leaves_the_middle():
    overlay = draw_outline(SKIN, drawn(np.s_[5:25, 5:35], (30, 40)))
    assert (overlay[5, 20].tolist(), overlay[15, 20].tolist()) == ([10, 92, 255], [200, 200, 200])


@given(arrays(bool, st.tuples(st.integers(1, 9), st.integers(1, 9)), elements=st.booleans(), fill=st.nothing()))
def test_any_mask_can_be_measured_and_its_coco_polygons_hold_exactly_its_pixels(mask):
    assert all(math.isfinite(value) for value in measure_lesion(SKIN, mask).values() if value is not None)
    rows, columns = np.indices(mask.shape).reshape(2, -1)
    centres, inside = np.column_stack([columns + 0.5001, rows + 0.5003]), np.zeros(mask.size, bool)
    for ring in exact_polygons(mask):
        inside |= points_in_poly(centres, np.reshape(ring, (-1, 2)))
    assert (inside.reshape(mask.shape) == mask).all()

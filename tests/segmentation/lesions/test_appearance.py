import numpy as np
import pytest

from segmentation.lesions.appearance import MEASURED_ATTRIBUTES, measure_appearance
from segmentation.synthetic import KINDS, draw_lesion

Y, X = np.indices((300, 400))
RADIUS = np.hypot(Y - 150, X - 200)[..., None]


@pytest.mark.parametrize(
    ("skin", "angle"),
    # sRGB of L*a*b* (70, 10, 20), (50, 12, 20) and (70, 5, -20): 45°, 0° and 135°.
    [((201, 164, 135), 45), ((149, 111, 86), 0), ((160, 170, 207), 135)],
)
def test_ita_is_the_skins_whatever_the_lesion_and_the_frame(skin, angle):
    photo = np.select([RADIUS < 80, RADIUS > 190], [(50, 25, 20), (4, 4, 4)], skin).astype(np.uint8)
    assert float(measure_appearance(photo)["ita"]) == pytest.approx(angle, abs=2)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_hair_frame_and_faintness_are_those_that_were_drawn(kind, seed):
    found = measure_appearance(draw_lesion(seed, kind=kind)[0])
    assert (found["hair"] == "yes", found["dark_frame"] == "yes") == (kind == "hair", kind == "dark corners")
    assert (float(found["contrast"]) < 18) == (kind == "faint")


def test_a_ruler_is_no_hair():
    photo = draw_lesion(0)[0]
    photo[320:323, 120:400] = photo[312:320, 120:400:10] = 60
    assert measure_appearance(photo)["hair"] == "no"


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (64, 64)])
@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_picture_of_any_shape_is_measured(shape, level):
    found = measure_appearance(np.full((*shape, 3), level, np.uint8))
    assert (set(found), found["contrast"]) == (set(MEASURED_ATTRIBUTES), "0")

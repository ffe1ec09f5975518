import numpy as np
import pytest

from segmentation.synthetic import draw_lesion
from training.augment import random_view, reframe
from training.cases import Case


@pytest.fixture(scope="module")
def case():
    pixels, lesion = draw_lesion(0, (192, 256))
    return Case("synthetic", pixels, lesion * np.uint8(255))


def test_a_seed_fixes_the_view_and_the_case_is_left_alone(case):
    before = case.image.copy(), case.mask.copy()
    for seed in range(40):
        first, second = (random_view(case, 96, 0.5, np.random.default_rng(seed)) for _ in range(2))
        np.testing.assert_equal(first, second)
        assert [(plane.shape, plane.dtype) for plane in first] == [((96, 96, 3), np.uint8), ((96, 96), np.uint8)]
    np.testing.assert_equal((case.image, case.mask), before)


@pytest.mark.parametrize("close_up_share", [0, 1])
def test_the_mask_moves_with_the_picture(case, close_up_share):
    painted = Case("painted", np.dstack([case.mask] * 3), case.mask)
    for seed in range(20):
        image, mask = reframe(painted, 128, close_up_share, np.random.default_rng(seed))
        assert mask.any()
        np.testing.assert_allclose(image[..., 0], mask.astype(int), atol=1)

import numpy as np
import pytest

from segmentation.synthetic import draw_lesion
from training.augment import reframe
from training.cases import Case
from training.views import Subject, Views


@pytest.fixture(scope="module")
def case():
    pixels, lesion = draw_lesion(0, (192, 256))
    pixels, lesion = np.pad(pixels, ((0, 0), (0, 200), (0, 0)), "edge"), np.pad(lesion, ((0, 0), (0, 200)))
    return Case("synthetic", pixels, lesion * np.uint8(255))


def test_a_seed_fixes_the_view_and_the_case_is_left_alone(case):
    before, views = (case.image.copy(), case.mask.copy()), Views([case], [case], 96)
    for seed in range(40):
        first, second = (views.draw(np.random.default_rng(seed)) for _ in range(2))
        np.testing.assert_equal(first, second)
        assert (first.image.shape, first.mask.shape) == ((96, 96, 3), (96, 96))
        assert first.mask.any() == (first.subject == Subject.LESION)
    np.testing.assert_equal((case.image, case.mask), before)


@pytest.mark.parametrize("close_up_share", [0, 1])
def test_the_mask_moves_with_the_picture(case, close_up_share):
    painted = Case("painted", np.dstack([case.mask] * 3), case.mask)
    for seed in range(20):
        image, mask = reframe(painted, 128, close_up_share, np.random.default_rng(seed))
        assert mask.any()
        np.testing.assert_allclose(image[..., 0], mask.astype(int), atol=1)

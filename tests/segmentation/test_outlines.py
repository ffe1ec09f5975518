import numpy as np

from segmentation.outlines import trace
from segmentation.synthetic import KINDS, draw_lesion


def test_a_rectangle_is_traced_through_its_corner_pixels_as_fractions():
    mask = np.zeros((100, 200), bool)
    mask[10:30, 50:150] = True
    (ring,) = trace(mask)
    assert (set(ring[::2]), set(ring[1::2])) == ({0.2525, 0.7475}, {0.105, 0.295})


def test_an_empty_mask_has_no_rings_and_noise_has_few():
    assert trace(np.zeros((9, 9), bool)) == []
    assert len(trace(np.random.default_rng(0).random((200, 200)) > 0.7)) == 40


def test_drawn_lesions_are_darker_than_their_skin_and_repeat():
    for kind in KINDS:
        pixels, mask = draw_lesion(3, (96, 128), kind)
        assert np.median(pixels[mask]) < np.median(pixels[~mask])
        assert (pixels == draw_lesion(3, (96, 128), kind)[0]).all()

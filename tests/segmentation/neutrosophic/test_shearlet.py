import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from segmentation.neutrosophic.shearlet import low_and_high, shearlet_filters, shearlet_transform

sides = st.integers(8, 41)


def noise(shape):
    return np.random.default_rng(0).random(shape, dtype=np.float32)


@given(sides, sides, st.integers(1, 2))
def test_the_frame_is_tight_so_the_bands_hold_the_images_energy(rows, columns, scales):
    image = noise((rows, columns)) - 0.5
    assert (shearlet_transform(image, scales) ** 2).sum() == pytest.approx((image**2).sum(), rel=1e-4)


@given(sides, sides, st.integers(1, 2))
def test_the_adjoint_reconstructs_the_image(rows, columns, scales):
    image = noise((rows, columns))
    spectra = np.fft.rfft2(shearlet_transform(image, scales)) * shearlet_filters(image.shape, scales)
    np.testing.assert_allclose(np.fft.irfft2(spectra.sum(axis=0), image.shape), image, atol=1e-5)


def test_a_finer_scale_has_twice_the_shears():
    assert [len(shearlet_transform(noise((16, 24)), scales)) for scales in (1, 2)] == [1 + 4, 1 + 4 + 8]


@pytest.mark.parametrize(
    ("shear", "normal"), list(enumerate([(0, 1), (1, 2), (1, 1), (2, 1), (1, 0), (2, -1), (1, -1), (1, -2)]))
)
def test_an_oriented_edge_lands_in_its_own_shear(shear, normal):
    y, x = np.indices((96, 96))
    edges = ((normal[0] * y + normal[1] * x) % 96 < 48).astype(np.float32)
    energy = (shearlet_transform(edges, 2)[1:5] ** 2).sum(axis=(1, 2))
    # The coarse scale has half the shears, so every other direction falls between two of them.
    expected = np.zeros(4)
    np.add.at(expected, [shear // 2, (shear + 1) // 2 % 4], 0.5)
    np.testing.assert_allclose(energy / energy.sum(), expected, atol=0.02)

    phase = 2 * np.pi * (normal[0] * y + normal[1] * x) * (36 / max(np.abs(normal))) / 96
    fine = (shearlet_transform(np.cos(phase).astype(np.float32), 2)[5:] ** 2).sum(axis=(1, 2))
    assert fine[shear] == pytest.approx(96 * 96 / 2, rel=1e-3)


def test_opposite_edges_of_the_image_do_not_meet():
    step = np.zeros((40, 90), np.float32)
    step[:, 45:] = 1
    low, high = low_and_high(step, 1)
    assert high[20].argmax() in (44, 45)
    assert high[:, [0, -1]].max() < 0.02 * high.max()
    np.testing.assert_allclose(low[20, [0, -1]], [0, 1], atol=0.01)

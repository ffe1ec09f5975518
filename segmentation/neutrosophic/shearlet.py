"""A band-limited, cone-adapted discrete shearlet transform, by FFT, for images of any shape."""

from functools import lru_cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft

from segmentation.arrays import Plane, Shape

type Bands = NDArray[np.float32]
"""Band × rows × columns. Band 0 is the low band; 4 shears follow for the coarsest scale, 8 for the next, and so on."""

FINEST_CUT = 1 / 6
"""The frequency, in cycles a pixel, at which the finest scale begins."""

PADDING = 12


def _taper(x: NDArray[np.float64]) -> NDArray[np.float64]:
    """Fall smoothly from 1 at x ≤ 0 to 0 at x ≥ 1, with taper(x) + taper(1 − x) = 1 (Meyer's polynomial)."""
    x = np.clip(x, 0, 1)
    return 1 - x**4 * (35 - 84 * x + 70 * x**2 - 20 * x**3)


@lru_cache(maxsize=8)
def shearlet_filters(shape: Shape, scales: int) -> Bands:
    """Return each band's frequency response, laid out as `rfft2` lays out its result. Their squares sum to 1."""
    down, across = np.meshgrid(fft.fftfreq(shape[0]), fft.fftfreq(shape[1]), indexing="ij")
    radius = np.maximum(abs(down), abs(across))
    # The slope runs from −1 to 1 over the horizontal cone and on to 3 over the vertical one, where it wraps.
    with np.errstate(divide="ignore", invalid="ignore"):
        slope = np.nan_to_num(np.where(abs(across) >= abs(down), down / across, 2 - across / down))

    # Parabolic scaling, diag(a, √a): each scale has four times the frequency and twice the shears of the last.
    passed = [_taper(radius / (FINEST_CUT / 4**coarser) - 1) for coarser in reversed(range(scales))]
    passed.append(np.ones(shape))
    energies = [passed[0]]
    for scale in range(scales):
        for shear in range(4 * 2**scale):
            offset = (slope - shear / 2**scale + 2) % 4 - 2
            energies.append((passed[scale + 1] - passed[scale]) * _taper(abs(offset) * 2**scale))

    # An even side's highest frequency is its own mirror image. Averaging with the mirror keeps coefficients real.
    energy = np.stack(energies)
    energy = (energy + np.roll(energy[:, ::-1, ::-1], 1, axis=(1, 2))) / 2
    return cast(Bands, np.sqrt(energy[..., : shape[1] // 2 + 1].clip(0)).astype(np.float32))


def shearlet_transform(image: Plane, scales: int) -> Bands:
    """Return the coefficients of `image`, taken as periodic."""
    shape = image.shape[0], image.shape[1]
    return cast(Bands, fft.irfft2(fft.rfft2(image) * shearlet_filters(shape, scales), shape))


def low_and_high(image: Plane, scales: int) -> tuple[Plane, Plane]:
    """Return the low band and the magnitude over all high bands. Reflection keeps opposite edges apart."""
    rows, columns = image.shape
    below, right = (fft.next_fast_len(side + 2 * PADDING, real=True) - side - PADDING for side in image.shape)
    padded = cv2.copyMakeBorder(image, PADDING, below, PADDING, right, cv2.BORDER_REFLECT)
    bands = shearlet_transform(cast(Plane, padded), scales)[:, PADDING : PADDING + rows, PADDING : PADDING + columns]
    return bands[0].copy(), np.sqrt(np.einsum("brc,brc->rc", bands[1:], bands[1:]))

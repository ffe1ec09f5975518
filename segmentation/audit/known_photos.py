"""Recognise the photos of ISIC 2017 `train` and `validation`, which the built-in methods were fitted on, by their look.

A copy may be renamed, saved again, resized, squeezed, mirrored, turned by right angles or brightened.
"""

import re
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from segmentation.audit.spectra import Miniature, spectrum, turned_spectra

HASHES = Path(__file__).with_name("isic-2017-hashes.npz")
"""Written by `python -m benchmarks.isic_hashes`: names, and for each the signs of its spectrum."""

FREQUENCIES = 24
LEAST_CORRELATION = 0.6
"""Of the signs. In `train`, different photos reach 0.4, and copies at least 0.77."""

TEST_COPIES = frozenset(
    f"ISIC_00{number}"
    for number in (12989, 13109, 14765, 14826, 15023, 15071, 15155, 15310, 15436, 15982, 16002, 16003, 16018)
)
"""The cases of ISIC 2017 `test` that `isic_name` recognises, rightly: the challenge itself repeats these photos."""

_ISIC_NAME = re.compile(r"ISIC_\d{7}", re.IGNORECASE)


def perceptual_hash(square: Miniature) -> NDArray[np.uint8]:
    return np.packbits(spectrum(square, FREQUENCIES) > 0)


def isic_name(square: Miniature) -> str | None:
    """Return the name of the known photo that this is, if it is one."""
    names, known = _known()
    turns = np.packbits(turned_spectra(spectrum(square, FREQUENCIES)).reshape(8, -1) > 0, axis=1).view(np.uint64)
    differing = np.bitwise_count(turns[:, :, None] ^ known).sum(axis=1, dtype=np.uint16).min(axis=0)
    best = differing.argmin()
    return str(names[best]) if 1 - 2 * differing[best] / FREQUENCIES**2 >= LEAST_CORRELATION else None


def isic_identities(name: str, square: Miniature | None) -> set[str]:
    """Return a photo's ISIC names: those in its own name, and the one that its look gives away."""
    names = {each.upper() for each in _ISIC_NAME.findall(name)}
    # Under their official names those stay in `test`, or its mean would not compare with any published one.
    if square is not None and names.isdisjoint(TEST_COPIES) and (known := isic_name(square)):
        names.add(known)
    return names


def isic_names() -> frozenset[str]:
    return frozenset(_known()[0].tolist())


@cache
def _known() -> tuple[NDArray[np.str_], NDArray[np.uint64]]:
    with np.load(HASHES) as stored:
        return stored["names"], np.ascontiguousarray(stored["hashes"].view(np.uint64).T)

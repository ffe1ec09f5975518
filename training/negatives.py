"""Pictures in which there is nothing to outline: plain skin, and things that are not skin."""

from collections.abc import Sequence
from functools import cache
from string import ascii_letters, digits

import cv2
import numpy as np
import skimage.data
from cv2.typing import MatLike
from numpy.random import Generator

from training.augment import log_uniform
from training.cases import Case

# scikit-image's samples that are CC0 or in the public domain. Its cat is left out, to test with.
PHOTOGRAPHS = ("astronaut", "brick", "camera", "coffee", "grass", "gravel", "hubble_deep_field", "retina", "rocket")


def plain_skin(cases: Sequence[Case], side: int, rng: Generator) -> MatLike:
    """Cut a square from well beside the lesion of one of the cases."""
    while True:
        case = cases[int(rng.integers(len(cases)))]
        if (patch := skin_beside(case, rng)) is not None:
            turned = np.ascontiguousarray(np.rot90(patch, rng.integers(4)))
            return cv2.resize(
                turned, (side, side), interpolation=cv2.INTER_AREA if len(patch) > side else cv2.INTER_LINEAR
            )


def skin_beside(case: Case, rng: Generator) -> MatLike | None:
    """Try ten squares of a fifth to two thirds of the photo's height, and return the first that is lit and free."""
    rows, columns = case.mask.shape
    gap = rows // 16
    for _ in range(10):
        width = int(rng.uniform(max(0.2 * rows, 64), 0.67 * rows))
        top, left = (int(rng.integers(length - width)) for length in (rows, columns))
        near = case.mask[max(top - gap, 0) : top + width + gap, max(left - gap, 0) : left + width + gap]
        patch = case.image[top : top + width, left : left + width]
        if not near.any() and np.median(patch[::8, ::8]) > 60:
            return patch
    return None


def not_skin(side: int, rng: Generator) -> MatLike:
    """Return part of an everyday photograph, a heap of shapes or a page of print."""
    draw = (_photograph, _photograph, _photograph, _collage, _collage, _page)[rng.integers(6)]
    return draw(side, rng)


@cache
def _sample(name: str) -> MatLike:
    pixels = getattr(skimage.data, name)()
    return np.asarray(np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels)


def _photograph(side: int, rng: Generator) -> MatLike:
    whole = _sample(PHOTOGRAPHS[rng.integers(len(PHOTOGRAPHS))])
    width = int(min(whole.shape[:2]) * rng.uniform(0.3, 1))
    top, left = (int(rng.integers(length - width + 1)) for length in whole.shape[:2])
    part = cv2.resize(whole[top : top + width, left : left + width], (side, side), interpolation=cv2.INTER_AREA)
    part = np.ascontiguousarray(np.rot90(part, rng.integers(4)))
    choice = rng.random()
    if choice < 0.35:
        # In the browns and pinks of skin, so that colour alone does not tell them apart.
        ends = [
            rng.uniform(0, 90) * np.array([1, 0.7, 0.55]),
            rng.uniform(170, 255) * np.array([1, 0.8, rng.uniform(0.5, 0.85)]),
        ]
        return np.linspace(ends[0], ends[1], 256).astype(np.uint8)[cv2.cvtColor(part, cv2.COLOR_RGB2GRAY).astype(int)]
    return np.ascontiguousarray(part[..., rng.permutation(3)]) if choice < 0.6 else part


def _collage(side: int, rng: Generator) -> MatLike:
    """Pile up plain and textured shapes, as objects hide each other in a scene."""
    texture = _photograph(side, rng)
    picture = _photograph(side, rng) if rng.random() < 0.4 else np.full_like(texture, rng.integers(256, size=3))
    for _ in range(int(log_uniform(2, 40, rng))):
        shape = np.zeros((side, side), np.uint8)
        centre, reach = rng.uniform(0, side, 2), side * log_uniform(0.05, 0.45, rng)
        if rng.random() < 0.4:
            cv2.ellipse(
                shape, (centre.tolist(), (reach * rng.uniform(1, 2, 2)).tolist(), rng.uniform(0, 180)), (1,), -1
            )
        else:
            cv2.fillPoly(shape, [(centre + rng.normal(0, reach, (4, 2))).astype(np.int32)], (1,))
        share = rng.choice([0, rng.random(), 1])
        paint = cv2.addWeighted(texture, share, np.full_like(texture, rng.integers(256, size=3)), 1 - share, 0)
        picture = cv2.copyTo(paint, shape, picture)
    return picture


def _page(side: int, rng: Generator) -> MatLike:
    """Draw lines of print with a few boxes and curves, as on a form, a chart or a screen."""
    large = 2 * side
    paper = rng.uniform(190, 255) if rng.random() < 0.8 else rng.uniform(0, 60)
    page = np.full((large, large, 3), np.clip(paper + rng.normal(0, 6, 3), 0, 255), np.uint8)
    spacing = int(log_uniform(8, 60, rng))
    for row in range(spacing, int(large * rng.uniform(0.3, 1)), spacing):
        words = "".join(rng.choice(list(ascii_letters + digits + " " * 12), rng.integers(5, 70)))
        cv2.putText(
            page, words, (int(rng.integers(40)), row), cv2.FONT_HERSHEY_SIMPLEX, spacing / 36, [255 - paper] * 3
        )
    for _ in range(rng.integers(5)):
        colour, points = rng.integers(256, size=3).tolist(), rng.integers(large, size=(6, 2), dtype=np.int32)
        if rng.random() < 0.5:
            cv2.rectangle(page, points[0].tolist(), points[1].tolist(), colour, int(rng.choice([-1, 2])))
        else:
            cv2.polylines(page, [points[points[:, 0].argsort()]], False, colour, 2)
    return cv2.resize(page, (side, side), interpolation=cv2.INTER_AREA)

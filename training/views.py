"""What the network is shown in training: a random view of a lesion, of plain skin, or of something else."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.random import Generator

from training import augment
from training.cases import Case
from training.negatives import not_skin, plain_skin
from training.style import styles

# Views are drawn at this side and then reduced by averaging, as a photo is.
CANVAS = 192
CLOSE_UP_SHARE = 0.4
# Cases from this one on are photographed and outlined more like later ISIC collections, and are drawn more often.
FIRST_RECENT_CASE, RECENT_WEIGHT = "ISIC_0012000", 2.0


class Subject(IntEnum):
    LESION = 0
    PLAIN_SKIN = 1
    NOT_SKIN = 2


SUBJECT_SHARES = (0.87, 0.07, 0.06)


class View(NamedTuple):
    image: MatLike
    mask: MatLike
    """Its edge is soft, between 0 and 255."""
    subject: Subject
    style: float


class Views:
    """Draws from `cases`. `originals` are larger copies, which show what plain skin looks like from close by."""

    def __init__(self, cases: Sequence[Case], originals: Sequence[Case], side: int) -> None:
        self.cases, self.originals, self.side = cases, originals, side
        self.styles = styles(cases)
        odds = np.where([case.name >= FIRST_RECENT_CASE for case in cases], RECENT_WEIGHT, 1)
        self.odds = odds / odds.sum()

    def draw(self, rng: Generator) -> View:
        """Return a square 8-bit RGB picture with its answers."""
        subject, style = Subject(rng.choice(len(Subject), p=SUBJECT_SHARES)), 0.0
        mask: MatLike = np.zeros((CANVAS, CANVAS), np.uint8)
        if subject is Subject.NOT_SKIN:
            image = not_skin(CANVAS, rng)
        elif subject is Subject.PLAIN_SKIN:
            image = plain_skin(self.originals if rng.random() < 0.4 else self.cases, CANVAS, rng)
        else:
            index = int(rng.choice(len(self.cases), p=self.odds))
            image, mask = augment.reframe(self.cases[index], CANVAS, CLOSE_UP_SHARE, rng)
            style = self.styles[index]
            if rng.random() < 0.15:
                image, mask = augment.add_lesion(image, mask, self.cases[int(rng.integers(len(self.cases)))], rng)
        if subject is not Subject.NOT_SKIN:
            image = _clutter(image, mask, rng)
        image = augment.recolour(image, rng)
        if rng.random() < 0.12:
            image, mask = augment.darken_corners(image, mask, rng)
        image, mask = (cv2.resize(plane, (self.side,) * 2, interpolation=cv2.INTER_AREA) for plane in (image, mask))
        return View(augment.retexture(image, rng), mask, subject, style)


def _clutter(image: MatLike, mask: MatLike, rng: Generator) -> MatLike:
    if rng.random() < 0.12:
        image = augment.darken_skin(image, rng)
    for share, draw in ((0.12, augment.draw_hair), (0.08, augment.draw_ruler), (0.08, augment.draw_bubbles)):
        if rng.random() < share:
            image = cv2.addWeighted(image, 0.25, draw(image.copy(), rng), 0.75, 0)
    return augment.draw_ink(image, mask, rng) if rng.random() < 0.08 else image

"""Folders of cases for timing: real photos, varied so that no two files are alike."""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from cv2.typing import MatLike

from benchmarks.cases import REAL_DATA, Case, isic_cases
from segmentation.spreadsheets import csv_bytes

DIAGNOSES = ("nevus", "nevus", "nevus", "melanoma", "seborrheic keratosis")


def write_cases(folder: Path, count: int, size: tuple[int, int] = (256, 192)) -> Path:
    """Write `cases/`, with photos of `size` (width, height), masks and a table of invented attributes, and `guesses/`.

    The guesses are the masks shifted a little, to import as predictions.
    """
    sources = isic_cases(REAL_DATA / ("isic2017/test" if size[0] <= 256 else "isic2017-originals"))
    if not sources:
        raise SystemExit("There is no ISIC 2017 data; set LESIONWEB_REAL_DATA.")
    cases, guesses = folder / "cases", folder / "guesses"
    cases.mkdir(parents=True)
    guesses.mkdir()
    names = [f"case{number:05}" for number in range(count)]
    for name, (photo, mask) in zip(names, _varied(sources, count, size), strict=True):
        cv2.imwrite(str(cases / f"{name}.jpg"), photo)
        cv2.imwrite(str(cases / f"{name}_segmentation.png"), mask)
        cv2.imwrite(str(guesses / f"{name}.png"), np.roll(mask, size[0] // 50, axis=1))
    rows = ([name, diagnosis] for name, diagnosis in zip(names, cycle(DIAGNOSES)))
    (cases / "attributes.csv").write_bytes(csv_bytes(["image_id", "diagnosis"], rows))
    return folder


def _varied(sources: list[Case], count: int, size: tuple[int, int]) -> Iterator[tuple[MatLike, MatLike]]:
    random = np.random.default_rng(0)
    for case in islice(cycle(sources), count):
        photo, mask = cv2.imread(str(case.photo)), cv2.imread(str(case.reference), cv2.IMREAD_GRAYSCALE)
        assert photo is not None and mask is not None
        top, bottom, left, right = (random.uniform(0, 0.05, 4) * np.repeat(mask.shape, 2)).astype(int)
        window, flip = np.s_[top : -1 - bottom, left : -1 - right], int(random.integers(-1, 2))
        photo, mask = (cv2.flip(cv2.resize(each[window], size), flip) for each in (photo, mask))
        yield cv2.convertScaleAbs(photo, alpha=random.uniform(0.9, 1.1)), cv2.threshold(mask, 127, 255, 0)[1]

"""One split of ISIC 2017, held in memory."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

# Cases are held at this width and height, whatever their first shape.
CASE_SIZE = (256, 192)
ORIGINAL_SIZE = (1024, 768)


@dataclass(frozen=True)
class Case:
    """An RGB picture and its mask, in which the lesion is 255."""

    name: str
    image: NDArray[np.uint8]
    mask: NDArray[np.uint8]


def read_split(folder: Path, size: tuple[int, int] = CASE_SIZE) -> list[Case]:
    """Read `images/NAME.jpg` and `masks/NAME_segmentation.png`, in order of name."""
    paths = sorted((folder / "images").glob("*.jpg"))
    if not paths:
        raise FileNotFoundError(f"No .jpg files in {folder / 'images'}")
    return [
        Case(
            path.stem,
            _read(path, "RGB", size),
            _read(folder / "masks" / f"{path.stem}_segmentation.png", "L", size),
        )
        for path in paths
    ]


def read_originals(folder: Path) -> tuple[list[Case], list[Case]]:
    """Read full-size cases: those whose plain skin is trained on, and every third, whose skin is kept for testing."""
    cases = read_split(folder, ORIGINAL_SIZE)
    return [case for index, case in enumerate(cases) if index % 3], cases[::3]


def _read(path: Path, mode: str, size: tuple[int, int]) -> NDArray[np.uint8]:
    with Image.open(path) as picture:
        pixels = np.asarray(picture.convert(mode))
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)

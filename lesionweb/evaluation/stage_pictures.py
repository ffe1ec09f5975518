"""Turn a method's stages into pictures for a page."""

import base64
from dataclasses import dataclass

import cv2
import numpy as np

from segmentation.arrays import Pixels
from segmentation.io.pictures import encode_jpeg
from segmentation.methods.base import Stage

LABEL_COLOURS = np.array(
    [(37, 52, 148), (65, 182, 196), (255, 243, 176), (230, 126, 34), (120, 81, 169), (90, 90, 90)], np.uint8
)


@dataclass(frozen=True)
class ShownStage:
    """A picture's address, or a histogram's path and marks in a view box of `0 0 1 1`."""

    name: str
    picture: str = ""
    path: str = ""
    marks: tuple[float, ...] = ()


def show_stage(stage: Stage) -> ShownStage:
    values = np.nan_to_num(stage.values)
    if stage.kind == "histogram":
        tops = 1 - 0.95 * values / (values.max() or 1)
        steps = "".join(f"V{top:.3f}H{(index + 1) / len(tops):.4f}" for index, top in enumerate(tops))
        return ShownStage(stage.name, path=f"M0 1{steps}V1Z", marks=stage.marks)
    if stage.kind == "labels":
        values = LABEL_COLOURS[values.astype(int) % len(LABEL_COLOURS)]
    elif values.dtype != np.uint8:
        low, high = min(0.0, float(values.min())), max(1.0, float(values.max()))
        values = ((values - low) * (255 / (high - low))).astype(np.uint8)
    return ShownStage(stage.name, data_url(values if values.ndim == 3 else cv2.cvtColor(values, cv2.COLOR_GRAY2RGB)))


def data_url(pixels: Pixels) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(encode_jpeg(pixels)).decode()}"

"""A small perceptron that turns a pixel's features into its log-odds of changing side. `training.clicks` fits it."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("head.npz")

type Head = list[NDArray[np.float32]]
"""Each layer's weights, inputs × outputs, with its biases as a last row."""


@cache
def shipped_head() -> Head:
    with np.load(WEIGHTS) as layers:
        return list(layers.values())


def apply_head(head: Head, features: NDArray[np.float32]) -> NDArray[np.float32]:
    for layer in head[:-1]:
        features = np.maximum(features @ layer[:-1] + layer[-1], 0)
    return np.asarray(features @ head[-1][:-1] + head[-1][-1])[:, 0]

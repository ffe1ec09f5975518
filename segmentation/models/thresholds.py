"""Cut a model's probabilities at a threshold, and do nothing else to them: the mask is the model's own."""

import numpy as np
from pydantic import Field

from segmentation.arrays import Plane
from segmentation.methods.base import Params, Segmentation, Stage


class ThresholdParams(Params):
    threshold: float = Field(0.5, ge=0.01, le=0.99, description="Lesion is where the probability is above this.")


def cut(probability: Plane, threshold: float, *stages: Stage) -> Segmentation:
    """Move `threshold` to one half, so that the mask is enlarged along a smooth outline."""
    shifted = np.clip(probability + np.float32(0.5 - threshold), 0, 1)
    shifted[shifted == 0.5] = 0.499  # A tie is background, as in `p > threshold` and `argmax`.
    return Segmentation(shifted, (*stages, Stage("Probability", probability)), probability=probability)

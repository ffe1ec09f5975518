"""Cut a model's probabilities at a threshold, and do nothing else to them: the mask is the model's own."""

from pydantic import Field

from segmentation.arrays import Plane, centred_on
from segmentation.methods.base import Params, Segmentation, Stage


class ThresholdParams(Params):
    threshold: float = Field(0.5, ge=0.01, le=0.99, description="Lesion is where the probability is above this.")


def cut(probability: Plane, threshold: float, *stages: Stage) -> Segmentation:
    shifted = centred_on(probability, threshold)
    shifted[shifted == 0.5] = 0.499  # A tie is background, as in `p > threshold` and `argmax`.
    return Segmentation(shifted, (*stages, Stage("Probability", probability)), probability=probability)

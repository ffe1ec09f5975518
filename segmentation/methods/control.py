"""The tuned methods' shared steps round a fixed threshold: what is left of them without their own ideas."""

from pydantic import Field

from segmentation.methods.base import Method, Segmentation, Stage
from segmentation.methods.defaults import TUNED_ON, TUNED_STEPS
from segmentation.photo import Photo
from segmentation.preprocess.params import PipelineParams
from segmentation.preprocess.pipeline import Picked, Prepared, outline


class ControlParams(PipelineParams):
    threshold: float = Field(0.55, ge=0.1, le=0.9, description="Between the darkest pigment, 0, and plain skin, 1.")


def control(photo: Photo, params: ControlParams) -> Segmentation:
    """Outline the pixels darker than a fixed threshold."""
    return outline(photo, params, _below_fixed_threshold)


def _below_fixed_threshold(image: Prepared, params: ControlParams) -> Picked:
    dark = image.plane < params.threshold
    return dark, (Stage("Below the threshold", dark),)


CONTROL = Method(
    "Shared steps alone (control)",
    "The tuned methods' pre-processing and clean-up round a fixed threshold. A method's own step must beat this.",
    control,
    ControlParams(**TUNED_STEPS),
    fitted_on=TUNED_ON,
)

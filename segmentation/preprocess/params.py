"""The parameters of the shared steps."""

from typing import Any

from pydantic import Field
from pydantic.config import JsonDict

from segmentation.methods.base import Params
from segmentation.preprocess.colour import Channel

NOT_TUNED: JsonDict = {"tune": False}
"""As a field's `json_schema_extra`, this keeps `tune` from changing the field."""


def switch(default: bool, description: str) -> Any:
    """Declare a step that people may turn on or off, and that `tune` leaves as it is."""
    return Field(default, description=description, json_schema_extra=NOT_TUNED)


class PipelineParams(Params):
    """What happens before and after a method's own step. Lengths are percentages of the photo's longer side."""

    size: int = Field(
        128, ge=64, le=256, json_schema_extra=NOT_TUNED, description="Longer side of the working image, in pixels."
    )
    channel: Channel = Field(
        "blue", json_schema_extra=NOT_TUNED, description="The colour channel in which the lesion counts as dark."
    )
    remove_hair: bool = switch(True, "Paint over hairs, ruler marks and glints.")
    mask_frame: bool = switch(True, "Ignore dark corners, frames and coloured stickers.")
    correct_shading: bool = switch(True, "Measure darkness against a surface fitted to the surrounding skin.")
    stiffness: float = Field(0.05, ge=0, le=0.5, description="How much that surface resists bending.")
    colour_weight: float = Field(
        1.3, ge=0, le=2, description="How much a redder or greyer hue than the skin's counts as darkness."
    )
    smoothing: float = Field(0.4, ge=0, le=2, description="Blur before segmenting, in % of the longer side.")
    compression: float = Field(
        0.6, ge=0, le=3, description="Level off very dark parts, so that a lesion's paler rim is not left out."
    )
    gamma: float = Field(0.85, ge=0.4, le=1.5, description="Below 1, faint pigment counts for more.")
    saturate: float = Field(0.4, ge=0, le=3, description="The % of pixels clipped at each end by the contrast stretch.")
    # This and `centre_pull` are held: on centred data, tuning would raise them until an off-centre lesion is missed.
    centre_weight: float = Field(
        4,
        ge=0,
        le=8,
        json_schema_extra=NOT_TUNED,
        description="How much more the centre counts than the edge when grey levels are split.",
    )
    passes: int = Field(
        2,
        ge=1,
        le=3,
        json_schema_extra=NOT_TUNED,
        description="Each further pass looks again, round the region last found.",
    )
    focus: float = Field(0.4, ge=0.1, le=2, description="How far round it a further pass looks, in lesion radii.")
    opening: float = Field(
        1.6, ge=0, le=3, description="Cut off threads thinner than twice this, in % of the longer side."
    )
    one_region: bool = switch(True, "Keep one connected region.")
    centre_pull: float = Field(
        11, ge=0, le=30, json_schema_extra=NOT_TUNED, description="Prefer a central region to a larger one."
    )
    darkness_pull: float = Field(1.5, ge=0, le=5, description="Prefer a dark region to a larger one.")
    fill: bool = switch(True, "Fill holes.")
    convexity: float = Field(0.5, ge=0, le=1, description="Draw across bays: 0 follows them, 1 is the convex hull.")
    rounding: float = Field(1.2, ge=0, le=4, description="Smooth the outline, in % of the longer side.")
    margin: float = Field(0.3, ge=-1, le=3, description="Widen the outline, in % of the longer side.")

    def pixels(self, percent: float) -> float:
        """Convert a length to working pixels."""
        return percent * self.size / 100


NO_SHARED_STEPS: dict[str, Any] = {
    "size": 256,
    "remove_hair": False,
    "mask_frame": False,
    "correct_shading": False,
    "colour_weight": 0,
    "smoothing": 0,
    "compression": 0,
    "gamma": 1,
    "saturate": 0,
    "centre_weight": 0,
    "passes": 1,
    "opening": 0,
    "one_region": False,
    "centre_pull": 0,
    "darkness_pull": 0,
    "fill": False,
    "convexity": 0,
    "rounding": 0,
    "margin": 0,
}
"""Where a paper's preset starts from: it turns on only the steps that the paper names."""

BASELINE_STEPS = NO_SHARED_STEPS | {
    "size": 128,
    "channel": "grey",
    "remove_hair": True,
    "mask_frame": True,
    "smoothing": 1,
    "one_region": True,
    "centre_pull": 4,
    "fill": True,
}
"""The usual treatment of a baseline in papers: grey, no hair or frame, one filled region. None of it is tuned."""

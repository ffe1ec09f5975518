"""What a method is: a function of a photo and typed parameters. Its signature has no place for a reference."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ConfigDict, ValidationError

from segmentation.arrays import Mask, Plane
from segmentation.errors import InputError
from segmentation.photo import BASE_SIDE, Photo

ROUNDING = 1e-3
"""Probabilities may stray this far outside 0 to 1."""


class Params(BaseModel):
    """A method's parameters. Forms, command help, the API and `tune` are all built from a subclass's fields.

    A field is a bool, a `Literal` of choices, or a number with `ge` and `le`; each has a `description`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True)
class Stage:
    """One step of a method, for people to look at.

    `values` is an RGB picture, a mask or a plane of grey levels (`picture`), an array of small integers
    (`labels`), or counts over equal bins from 0 to 1 (`histogram`, with `marks` drawn on that scale).
    """

    name: str
    values: NDArray[Any]
    kind: Literal["picture", "labels", "histogram"] = "picture"
    marks: tuple[float, ...] = ()


@dataclass(frozen=True)
class Segmentation:
    """A method's answer. `lesion` covers the whole photo at any size, as a mask or as probabilities."""

    lesion: Mask | Plane
    stages: tuple[Stage, ...] = ()
    confidence: float | None = None
    """The Jaccard that the method expects of itself, if it can tell."""
    others: tuple[Segmentation, ...] = ()
    """Further lesions in the photo, the likeliest first."""
    reason: str = ""
    """Why `lesion` is empty, where there is more to say than that no lesion was found."""
    probability: Plane | None = None
    """Each pixel's probability of being lesion, before any threshold or clean-up, at any size."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "lesion", checked_lesion(self.lesion))


def checked_lesion(answer: ArrayLike) -> Mask | Plane:
    """Return a method's mask as booleans or its probabilities as floats, and refuse anything else."""
    values = np.asarray(answer)
    if values.ndim != 2 or not values.size or values.dtype.kind not in "biuf":
        given = f"an array of shape {values.shape}" if values.ndim else "no array"
        raise InputError(f"The method gave {given}. It must give rows × columns: a mask, or probabilities.")
    if values.dtype == bool:
        return values
    low, high = float(values.min()), float(values.max())
    if values.dtype.kind == "f" and low >= -ROUNDING and high <= 1 + ROUNDING:
        return np.asarray(values if low >= 0 and high <= 1 else values.clip(0, 1), np.float32)
    if high in (0, 1, 255) and ((values == 0) | (values == high)).all():
        return np.asarray(values > 0)
    if np.isnan(high):
        raise InputError("The method gave values that are not numbers (NaN).")
    advice = (
        "If they are logits, apply a sigmoid" if values.dtype.kind == "f" else "If they are labels, pick the lesion's"
    )
    raise InputError(
        f"The method gave values from {low:.3g} to {high:.3g}, not a mask or probabilities from 0 to 1. {advice}."
    )


@dataclass(frozen=True)
class Method:
    """A function with one set of default parameters. A paper's preset and the tuned default are two of these."""

    label: str
    description: str
    function: Callable[[Photo, Any], Segmentation]
    defaults: Params
    version: str = "1"
    """Change it whenever the same parameters would give another mask: stored predictions are reused by version."""
    fitted_on: frozenset[str] = frozenset()
    """Names of the cases that the weights or defaults were fitted on. Tables show them apart."""
    side: int | None = BASE_SIDE
    """The function gets the photo no longer than this, or at its full size for None."""
    load: Callable[[], object] | None = None
    """Called before each photo is timed, so that reading the weights counts against no case. It must cache."""

    def params(self, changes: Mapping[str, object] | None = None) -> Params:
        """Return the defaults with `changes`, which may be typed as text."""
        known = type(self.defaults).model_fields
        for name in changes or {}:
            if name not in known:
                raise InputError(f"{self.label} has no parameter {name!r}. It has: {', '.join(known) or 'none'}.")
        try:
            return self.defaults.model_validate(self.defaults.model_dump() | dict(changes or {}))
        except ValidationError as error:
            causes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise InputError(f"{self.label}: {'; '.join(causes)}.") from error

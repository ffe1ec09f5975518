"""Fit the network's outline to the way that a lab draws: wider or tighter than the references that it learned from.

The network runs once a case. Every candidate setting is then scored from that one map, so that cross-validation is
arithmetic on a table of cases × candidates.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import stats

from segmentation.arrays import Mask, fit_within, resize_mask
from segmentation.errors import InputError
from segmentation.methods.network import NetworkParams, lesion_map, outline
from segmentation.photo import Photo
from segmentation.preprocess.planes import WORKING_SIDE, depth_in, radius_of
from segmentation.statistics.resampling import CONFIDENCE
from segmentation.statistics.summaries import Values

STEPS = {"threshold": 0.1, "margin": 0.02}
"""The parameters that are fitted, with the spacing of their candidates. `margin` comes last."""

MOVE_PENALTY = 0.3
"""A move across a parameter's whole range must gain this much Jaccard in all, which matters while cases are few."""

FEWEST_CASES = 2


@dataclass(frozen=True)
class Fit:
    params: NetworkParams
    """The start itself, unless the gain's interval lies above 0."""
    before: float
    """The start's mean Jaccard."""
    gain: float
    """The mean gain on a case that was left out of the fit."""
    interval: tuple[float, float]


class Candidates:
    """The settings that a fit chooses from. They differ from `start` in `STEPS` alone."""

    def __init__(self, start: NetworkParams) -> None:
        self.start = start
        schema, self._axes, spans = start.model_json_schema()["properties"], [], []
        for name, step in STEPS.items():
            low, high = schema[name]["minimum"], schema[name]["maximum"]
            evenly = np.linspace(low, high, round((high - low) / step) + 1).round(4) + 0.0
            self._axes.append(np.union1d(evenly, getattr(start, name)))
            spans.append(high - low)
        self._values = np.array(list(product(*self._axes)))
        self._moves = np.linalg.norm((self._values - [getattr(start, name) for name in STEPS]) / spans, axis=1)

    def index(self, params: NetworkParams) -> int:
        """Return the place of a candidate in what `jaccards` gives."""
        return int(np.abs(self._values - [getattr(params, name) for name in STEPS]).sum(axis=1).argmin())

    def jaccards(self, photo: Photo, reference: Mask) -> Values:
        """Score every candidate on one case."""
        shape = fit_within(photo.pixels.shape, min(WORKING_SIDE, max(photo.pixels.shape[:2])))
        seen, truth = (
            photo.shared(lesion_map, self.start.test_time_augmentation).resized(shape),
            resize_mask(reference, shape),
        )
        *drawing, margins = self._axes
        scores = []
        for values in product(*drawing):
            lesion = outline(seen, self._params([*values, 0]))
            depth = depth_in(lesion - np.float32(0.5))
            # Each margin, as `with_margin` applies it, is a threshold on the depth.
            cuts = np.minimum(-margins * radius_of(lesion > 0.5), max(depth.max() / 2, 0))
            parts = np.sort(depth[truth]), np.sort(depth[~truth])
            both, extra = (len(part) - part.searchsorted(cuts, "right") for part in parts)
            either = np.count_nonzero(truth) + extra
            scores.append(np.divide(both, either, out=np.ones(len(cuts)), where=either > 0))
        return np.concatenate(scores)

    def choose(self, jaccards: Sequence[Values]) -> Fit:
        """Pick the best candidate, and judge that choice by leave-one-out cross-validation."""
        if (count := len(jaccards)) < FEWEST_CASES:
            raise InputError(f"Fitting a style needs at least {FEWEST_CASES} cases with a reference.")
        table = np.array(jaccards)
        before, merit = table[:, self.index(self.start)], table.sum(axis=0) - MOVE_PENALTY * self._moves
        gains = table[np.arange(count), (merit - table).argmax(axis=1)] - before
        gain = float(gains.mean())
        error = float(stats.t.ppf((1 + CONFIDENCE) / 2, count - 1) * stats.sem(gains))
        params = self._params(self._values[merit.argmax()].tolist()) if gain > error else self.start
        return Fit(params, float(before.mean()), gain, (gain - error, gain + error))

    def _params(self, values: Sequence[float]) -> NetworkParams:
        return self.start.model_copy(update={name: float(value) for name, value in zip(STEPS, values, strict=True)})

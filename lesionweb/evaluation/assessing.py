"""The path of one case: decode once, segment with each configuration, score. Files are written here; rows are not."""

import math
import time
from dataclasses import dataclass, field
from functools import cached_property

from django.conf import settings

from lesionweb.datasets.cases import case_photo
from lesionweb.evaluation.guarded import MethodFailed, run_apart, run_watched
from lesionweb.evaluation.models import Configuration, Prediction, RunCase
from lesionweb.jobs.models import MAX_TRIES, SUSPECT_TRIES
from segmentation.arrays import Mask
from segmentation.errors import InputError
from segmentation.methods import get_method, method_keys
from segmentation.photo import Photo
from segmentation.scoring import measure

UNREADABLE = (InputError, FileNotFoundError)


@dataclass
class Assessment:
    """What one configuration made of one case."""

    run_case: RunCase
    configuration: Configuration
    prediction: Prediction | None = None
    values: dict[str, float | None] | None = None
    """Newly measured; None if the score is already stored, or there is no reference."""
    error: str = ""


@dataclass
class CaseWork:
    """One case, with what is already stored for it."""

    run_case: RunCase
    predictions: dict[int, Prediction] = field(default_factory=dict)
    """By configuration."""
    scored: set[int | None] = field(default_factory=set)
    """The predictions that have a score against the pinned reference."""

    def assess(self, configuration: Configuration) -> Assessment:
        outcome, mask = Assessment(self.run_case, configuration, self.predictions.get(configuration.pk)), None
        if outcome.prediction is None:
            try:
                outcome.prediction, mask = self._predict(configuration)
            except MethodFailed as error:
                outcome.error = str(error).replace("\0", "")[:500]
        elif outcome.prediction.pk in self.scored:
            return outcome
        if self.run_case.reference:
            try:
                if outcome.prediction and mask is None:
                    mask = outcome.prediction.read()
            except UNREADABLE as error:
                outcome.prediction, outcome.error = None, f"The stored mask cannot be read: {_cause(error)}"
            try:
                outcome.values = measure(self._truth, mask)
            except UNREADABLE as error:
                outcome.error = f"The reference cannot be read: {_cause(error)}"
        return outcome

    def _predict(self, configuration: Configuration) -> tuple[Prediction, Mask]:
        key, tries = configuration.method, self.run_case.tries
        if configuration.uploaded:
            raise MethodFailed("No prediction was uploaded for this case.")
        if key not in method_keys() or get_method(key).version != configuration.version:
            raise MethodFailed("This version of the method is no longer installed. Start a new run.")
        if tries > MAX_TRIES:
            raise MethodFailed(f"Gave up after {MAX_TRIES} tries: the worker stopped each time.")
        try:
            photo = self._photo
        except UNREADABLE as error:
            raise MethodFailed(f"The photo cannot be read: {_cause(error)}") from error
        run, began = run_apart if tries >= SUSPECT_TRIES else run_watched, time.perf_counter()
        found = run(photo, key, configuration.params, settings.METHOD_SECONDS)
        prediction = Prediction.from_mask(
            found.mask,
            configuration=configuration,
            case=self.run_case.case,
            seconds=time.perf_counter() - began,
            confidence=found.confidence if found.confidence is not None and math.isfinite(found.confidence) else None,
        )
        return prediction, found.mask

    @cached_property
    def _photo(self) -> Photo:
        return case_photo(self.run_case.case)

    @cached_property
    def _truth(self) -> Mask:
        assert self.run_case.reference
        return self.run_case.reference.read()


def _cause(error: Exception) -> str:
    return "its file is missing." if isinstance(error, FileNotFoundError) else str(error)

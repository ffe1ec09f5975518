"""The path of one case: decode once, segment with each configuration, score. Files are written here; rows are not."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from django.conf import settings

from lesionweb.datasets.cases.photos import case_photo
from lesionweb.evaluation.configurations.services import is_model
from lesionweb.evaluation.configurations.train_overlap import fitted_names
from lesionweb.evaluation.models import Configuration, Prediction, RunCase
from lesionweb.evaluation.models.runs import NOT_UPLOADED
from lesionweb.evaluation.runs.guarded import MethodFailed, run_apart, run_watched, watched
from lesionweb.jobs.models import MAX_TRIES, SUSPECT_TRIES
from lesionweb.storage.files import Damaged
from segmentation.arrays import Mask
from segmentation.errors import InputError
from segmentation.methods.base import Method
from segmentation.photo import Photo
from segmentation.scoring import measure


@dataclass
class Assessment:
    """What one configuration made of one case."""

    run_case: RunCase
    configuration: Configuration
    prediction: Prediction | None = None
    values: dict[str, float | None] | None = None
    """Newly measured; None if the score is already stored, or there is no reference."""
    error: str = ""
    fitted: bool = False
    damaged: bool = False
    """A file could not be read. That is not the method's fault, so it gets no score, not even an empty mask's."""


@dataclass
class CaseWork:
    """One case, with what is already stored for it."""

    run_case: RunCase
    find_method: Callable[[str], Method]
    predictions: dict[int, Prediction] = field(default_factory=dict)
    """By configuration."""
    scored: set[int | None] = field(default_factory=set)
    """The predictions that have a score against the pinned reference."""

    def assess(self, configuration: Configuration) -> Assessment:
        outcome, mask = Assessment(self.run_case, configuration, self.predictions.get(configuration.pk)), None
        if outcome.prediction and outcome.prediction.pk in self.scored:
            return outcome
        try:
            if outcome.prediction is None:
                try:
                    outcome.prediction, mask = self._predict(configuration)
                except MethodFailed as error:
                    outcome.error = str(error).replace("\0", "")[:500]
            elif self.run_case.reference:
                mask = self._stored_mask(outcome.prediction, configuration)
            if self.run_case.reference:
                outcome.values = measure(self._truth, mask)
        except InputError as error:
            outcome.error, outcome.damaged = f"Damaged case, not scored. {error}", True
        return outcome

    def _stored_mask(self, prediction: Prediction, configuration: Configuration) -> Mask:
        try:
            return prediction.read()
        except Damaged:
            with suppress(MethodFailed):  # What a method made, it can make again.
                if prediction.mend(mask := self._predict(configuration)[1]):
                    return mask
            raise

    def _predict(self, configuration: Configuration) -> tuple[Prediction, Mask]:
        key, tries = configuration.method, self.run_case.tries
        if configuration.uploaded:
            raise MethodFailed(NOT_UPLOADED)
        try:
            method = self.find_method(key)
        except InputError as error:
            raise MethodFailed(str(error) if is_model(key) else "The method is no longer installed.") from error
        if method.version != configuration.version:
            raise MethodFailed("This version of the method is no longer installed. Start a new run.")
        if tries > MAX_TRIES:
            raise MethodFailed(f"Gave up after {MAX_TRIES} tries: the worker stopped each time.")
        photo, seconds = self._photo.at(method.side), settings.METHOD_SECONDS
        apart = tries >= SUSPECT_TRIES and not is_model(key)  # A model has its own process anyway.
        if method.load and not apart:
            # A stored model that is damaged or out of reach is the site's fault, and gets no score.
            with watched(seconds, passing=(Damaged, OSError) if is_model(key) else ()):
                method.load()
        began = time.perf_counter()
        if apart:
            found = run_apart(photo, key, configuration.params, seconds)
        else:
            found = run_watched(photo, method, configuration.params, seconds)
        prediction = Prediction.from_mask(
            found.mask,
            configuration=configuration,
            case=self.run_case.case,
            seconds=time.perf_counter() - began,
            confidence=found.confidence if found.confidence is not None and math.isfinite(found.confidence) else None,
        )
        return prediction, found.mask

    def is_among(self, fitted_on: frozenset[str]) -> bool:
        return bool(fitted_on) and not fitted_on.isdisjoint(self._names)

    @cached_property
    def _names(self) -> set[str]:
        return fitted_names(self.run_case.case)

    @cached_property
    def _photo(self) -> Photo:
        return case_photo(self.run_case.case)

    @cached_property
    def _truth(self) -> Mask:
        assert self.run_case.reference
        return self.run_case.reference.read()

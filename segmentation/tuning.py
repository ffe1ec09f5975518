"""Search a method's parameters for the best mean Jaccard on a set of cases."""

import hashlib
import pickle
import random
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator
from tempfile import TemporaryFile
from typing import IO, Any

import cv2
import numpy as np
import optuna
from numpy.typing import NDArray
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from segmentation.arrays import Mask, resize_mask
from segmentation.errors import InputError
from segmentation.methods.base import Method, Params
from segmentation.metrics.overlap import jaccard
from segmentation.models.thresholds import ThresholdParams
from segmentation.photo import Photo

type Case = tuple[Photo, Mask]

RESIDENT_BYTES = 300_000_000
"""Photos beyond this wait on disk. Most trials are pruned before they reach them."""

SHARED_RESULTS = 4
"""Each photo keeps the results of so many pre-processing steps."""
BATCH = 20
"""A trial can be pruned after each so many cases."""
CHANGES_PER_TRIAL = 2

THRESHOLDS = np.arange(1, 100) / 100

WIDE_EVERY = 3
STEP = 0.15
"""One trial in `WIDE_EVERY` tries a number's whole range. The others move it by at most this share of the range."""


def search_space(params: Params) -> dict[str, BaseDistribution]:
    """Return the fields that are tuned: switches, choices and bounded numbers, unless marked `"tune": False`."""
    space: dict[str, BaseDistribution] = {}
    for name, field in params.model_json_schema(by_alias=False)["properties"].items():
        if not field.get("tune", True):
            continue
        if "enum" in field or field.get("type") == "boolean":
            space[name] = CategoricalDistribution(field.get("enum", (False, True)))
        elif "minimum" in field and "maximum" in field:
            kind = IntDistribution if field["type"] == "integer" else FloatDistribution
            space[name] = kind(field["minimum"], field["maximum"])
    return space


def tune(
    method: Method,
    cases: Iterable[Case],
    *,
    trials: int,
    seed: int,
    start: Params | None = None,
    on_trial: Callable[[int, float], object] | None = None,
) -> tuple[Params, float]:
    """Return the best parameters found, and their mean Jaccard at the photos' base size.

    The first trial is `start`, or else the method's defaults, so the result is never worse than those on `cases`.
    The order of `cases` does not matter. `on_trial` gets the number of trials done and the best Jaccard so far.
    """
    for done, found in enumerate(search(method, cases, trials=trials, seed=seed, start=start), 1):
        best, best_score = found
        if on_trial:
            on_trial(done, best_score)
    if best_score <= 0:
        raise InputError(f"{method.label} failed or missed the lesion on every case, with every setting tried.")
    return best, best_score


def search(
    method: Method, cases: Iterable[Case], *, trials: int, seed: int, start: Params | None = None
) -> Iterator[tuple[Params, float]]:
    """Yield the best parameters and score so far, after each trial. A shorter search is the start of a longer one."""
    best, best_score = start or method.defaults, -1.0
    space = search_space(best)
    if not space:
        raise InputError(f"{method.label} has no parameter to tune.")
    if trials < 1:
        raise InputError("Tuning needs at least one trial.")
    if isinstance(best, ThresholdParams):
        yield best_threshold(method, best, cases)
        return
    cases = ((photo.at(method.side), reference) for photo, reference in cases)
    study = _new_study(seed)
    chooser = random.Random(seed)
    with TemporaryFile() as spool:
        stored = _StoredCases(cases, spool, seed)
        for done in range(trials):
            # With twenty parameters, a point drawn afresh is hardly ever good. So each trial keeps most of the best.
            free = chooser.sample(list(space), min(CHANGES_PER_TRIAL, len(space))) if done else []
            study.enqueue_trial({name: getattr(best, name) for name in space if name not in free})
            near = {name: _near(space[name], getattr(best, name)) for name in free if done % WIDE_EVERY != 1}
            trial = study.ask(space | near)
            try:
                params = method.params(
                    best.model_dump() | {name: _tidy(trial.params[name], space[name]) for name in free}
                )
                score = _mean_jaccard(method, params, stored, trial)
            except InputError, optuna.TrialPruned:  # The former is a combination that the parameter class forbids.
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
            else:
                study.tell(trial, score)
                if score > best_score:
                    best, best_score = params, score
            yield best, best_score


def best_threshold(method: Method, start: ThresholdParams, cases: Iterable[Case]) -> tuple[Params, float]:
    """Try all `THRESHOLDS`, running the model once for each case. A tie goes to the one nearest `start`."""
    thresholds = np.union1d(THRESHOLDS, [start.threshold])
    jaccards = [_jaccards_by_threshold(method, start, photo, reference, thresholds) for photo, reference in cases]
    if not jaccards:
        raise InputError("Tuning needs at least one case with a reference.")
    means = np.mean(jaccards, axis=0).round(12)
    best = np.lexsort((abs(thresholds - start.threshold), -means))[0]
    return start.model_copy(update={"threshold": float(thresholds[best])}), float(means[best])


def _jaccards_by_threshold(
    method: Method, params: Params, photo: Photo, reference: Mask, thresholds: NDArray[np.float64]
) -> NDArray[np.float64]:
    answer, shape = method.function(photo.at(method.side), params), (photo.pixels.shape[0], photo.pixels.shape[1])
    probability = answer.lesion.astype(np.float32) if answer.probability is None else answer.probability
    probability, reference = np.asarray(cv2.resize(probability, shape[::-1]), np.float32), resize_mask(reference, shape)
    tp, fp = (
        len(values) - np.searchsorted(np.sort(values), thresholds, side="right")
        for values in (probability[reference], probability[~reference])
    )
    union = np.count_nonzero(reference) + fp
    return np.divide(tp, union, out=np.ones(len(thresholds)), where=union > 0)


def _new_study(seed: int) -> optuna.Study:
    """A trial is dropped as soon as a paired test on the cases seen so far puts it behind the best one."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        return optuna.create_study(
            direction="maximize",
            sampler=optuna.samplers.TPESampler(seed=seed % 2**32, multivariate=False),
            pruner=optuna.pruners.WilcoxonPruner(p_threshold=0.15, n_startup_steps=4),
        )


def _near(distribution: BaseDistribution, value: Any) -> BaseDistribution:
    if not isinstance(distribution, FloatDistribution):
        return distribution
    step = STEP * (distribution.high - distribution.low)
    return FloatDistribution(max(distribution.low, value - step), min(distribution.high, value + step))


def _tidy(value: Any, distribution: BaseDistribution) -> Any:
    """Keep three significant digits: more would only clutter forms."""
    if isinstance(distribution, FloatDistribution):
        return min(max(float(f"{value:.3g}"), distribution.low), distribution.high)
    return value


def _mean_jaccard(method: Method, params: Params, cases: Iterable[Case], trial: optuna.Trial) -> float:
    scores = []
    for photo, reference in cases:
        scores.append(_jaccard_on(method, params, photo, reference))
        if len(scores) % BATCH == 0:
            trial.report(float(np.mean(scores[-BATCH:])), len(scores))
            if trial.should_prune():
                raise optuna.TrialPruned
    return float(np.mean(scores))


def _jaccard_on(method: Method, params: Params, photo: Photo, reference: Mask) -> float:
    try:
        mask = resize_mask(method.function(photo, params).lesion, reference.shape)
    except Exception:  # As in a run, a failure counts as an empty mask.
        mask = np.zeros_like(reference)
    return jaccard(mask, reference)


class _ForgetfulPhoto(Photo):
    """A step that takes a tuned number would otherwise leave one result behind for each trial."""

    def shared[T](self, step: Callable[..., T], *args: Hashable) -> T:
        result = super().shared(step, *args)
        self._results[step, args] = self._results.pop((step, args))
        while len(self._results) > SHARED_RESULTS:
            del self._results[next(iter(self._results))]
        return result


class _StoredCases:
    """The cases, shuffled by their content, in bounded memory."""

    def __init__(self, cases: Iterable[Case], spool: IO[bytes], seed: int) -> None:
        places = []
        for photo, reference in cases:
            reduced = np.packbits(resize_mask(reference, photo.pixels.shape[:2]))
            places.append(
                (hashlib.sha256(b"%d" % seed + photo.pixels.tobytes() + reduced.tobytes()).digest(), spool.tell())
            )
            pickle.dump((photo.pixels, photo.full_shape, reduced), spool, pickle.HIGHEST_PROTOCOL)
        if not places:
            raise InputError("Tuning needs at least one case with a reference.")
        self._spool = spool
        self._offsets = [offset for _, offset in sorted(places)]
        self._resident: dict[int, tuple[Photo, Any]] = {}
        self._room = RESIDENT_BYTES

    def __iter__(self) -> Iterator[Case]:
        for offset in self._offsets:
            photo, packed = self._resident.get(offset) or self._load(offset)
            rows, columns = photo.pixels.shape[:2]
            yield photo, np.unpackbits(packed, count=rows * columns).reshape(rows, columns).view(bool)

    def _load(self, offset: int) -> tuple[Photo, Any]:
        self._spool.seek(offset)
        pixels, full_shape, packed = pickle.load(self._spool)
        case = _ForgetfulPhoto(pixels, full_shape), packed
        if pixels.nbytes <= self._room:
            self._room -= pixels.nbytes
            self._resident[offset] = case
        return case

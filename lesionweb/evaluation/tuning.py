"""Tune a method on a dataset's cases, and keep the winner."""

from collections.abc import Callable, Iterator

from lesionweb.datasets.cases import case_photo
from lesionweb.datasets.filters import CaseFilter
from lesionweb.datasets.models import Dataset
from lesionweb.evaluation.configurations import check_name, configure
from lesionweb.evaluation.fitting import identities
from lesionweb.evaluation.models import Configuration
from segmentation.arrays import Mask
from segmentation.errors import InputError
from segmentation.methods import get_method
from segmentation.methods.base import Params
from segmentation.photo import Photo
from segmentation.tuning import tune


def tune_on(
    *,
    dataset: Dataset,
    case_filter: CaseFilter,
    key: str,
    name: str,
    start: Params,
    trials: int,
    seed: int,
    on_trial: Callable[[int, float], object] | None = None,
) -> tuple[Configuration, float]:
    """Return the best configuration, which remembers these cases, and its mean Jaccard on them."""
    name = check_name(name, dataset, uploaded=False)
    cases = case_filter.apply(dataset.cases.exclude(reference=None).select_related("reference"))
    if not cases.exists():
        raise InputError(f"{dataset} has no case with a reference{f' and {case_filter}' if case_filter else ''}.")
    seen: set[str] = set()

    def pairs() -> Iterator[tuple[Photo, Mask]]:
        for case in cases.iterator():
            assert case.reference
            seen.update(identities(case))
            yield case_photo(case), case.reference.read()

    params, jaccard = tune(get_method(key), pairs(), trials=trials, seed=seed, start=start, on_trial=on_trial)
    return configure(key, params.model_dump(), name=name, dataset=dataset, fitted_on=seen), jaccard

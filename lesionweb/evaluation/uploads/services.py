"""Begin an import whose masks are, or may become, predictions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lesionweb.accounts.models import User
from lesionweb.datasets.importing.services import begin_import
from lesionweb.datasets.models import Dataset, Import
from lesionweb.evaluation.configurations import check_name


def begin_predictions(
    *,
    dataset: Dataset,
    name: str,
    user: User | None = None,
    answers: Mapping[str, Any] | None = None,
    key: str = "",
    paths: Sequence[Path] = (),
) -> Import:
    """Open an import of predictions, which become the next version of the method `name`."""
    method = check_name(name, dataset, uploaded=True)
    return begin_import(dataset=dataset, user=user, answers=answers, method=method, key=key, paths=paths)


def check_prediction_name(answers: Mapping[str, Any], dataset: Dataset) -> None:
    """Where answers make predictions of second masks, refuse a name that a method cannot have."""
    if answers.get("second_mask") == "prediction":
        check_name(answers.get("name") or "", dataset, uploaded=True)

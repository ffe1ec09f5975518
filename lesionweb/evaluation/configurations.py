"""Make and find configurations."""

import hashlib
import json
from collections.abc import Iterable, Mapping

from django.db.models import Q

from lesionweb.accounts.models import User
from lesionweb.datasets.access import datasets_for
from lesionweb.datasets.models import Dataset
from lesionweb.evaluation.models import Configuration
from segmentation.errors import InputError
from segmentation.methods import get_method, method_keys


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def configure(
    key: str,
    changes: Mapping[str, object] | None = None,
    *,
    name: str = "",
    dataset: Dataset | None = None,
    fitted_on: Iterable[str] = (),
) -> Configuration:
    """Return the configuration of a method with `changes` to its defaults. A `name` keeps it in `dataset`'s menus."""
    method = get_method(key)
    params, defaults = method.params(changes).model_dump(mode="json"), method.defaults.model_dump(mode="json")
    changed = ", ".join(f"{field}={value}" for field, value in params.items() if value != defaults[field])
    label = name or (f"{method.label} with {changed}" if changed else method.label)
    name = name or (f"{key}({changed})" if changed else key)
    fitted = sorted(method.fitted_on.union(fitted_on))
    return Configuration.objects.get_or_create(
        fingerprint=fingerprint(name, dataset and dataset.pk, key, method.version, params, fitted),
        defaults={
            "name": name,
            "label": label,
            "dataset": dataset,
            "method": key,
            "version": method.version,
            "params": params,
            "fitted_on": fitted,
        },
    )[0]


def check_name(name: str, dataset: Dataset, *, uploaded: bool) -> str:
    """Return a user's name for a configuration, tidied, unless it could be taken for something else."""
    name = " ".join(name.split())
    if not 0 < len(name) <= 100 or "\0" in name:
        raise InputError("A name has 1 to 100 characters.")
    if name.casefold() in method_keys():
        raise InputError(f"{name!r} is a built-in method. Choose another name.")
    namesakes = dataset.configurations.filter(name=name)
    if (namesakes.exclude(method="") if uploaded else namesakes.filter(method="")).exists():
        raise InputError(f"{name!r} already names {'settings' if uploaded else 'uploaded predictions'} here.")
    return name


def saved_configurations(dataset: Dataset, user: User | None) -> dict[str, list[Configuration]]:
    """Return the named configurations that can run on `dataset`, each name's newest version with its replicates.

    Named settings work on any dataset, for those who can see where they were made. Commands have no user, and see all.
    """
    elsewhere = Q(dataset__in=datasets_for(user)) if user else Q(dataset__isnull=False)
    rows = Configuration.objects.filter(Q(dataset=dataset) | elsewhere & ~Q(method=""), ready=True).defer("fitted_on")
    saved: dict[str, list[Configuration]] = {}
    for row in sorted(rows, key=lambda row: (row.dataset_id == dataset.pk, row.pk)):
        siblings = [each for each in saved.get(row.name, []) if each.uploaded and each.version == row.version]
        saved[row.name] = [*siblings, row] if row.uploaded else [row]
    return saved


def resolve(
    name: str, dataset: Dataset, user: User | None = None, changes: Mapping[str, object] | None = None
) -> list[Configuration]:
    """Return what a user means by a method's key or a saved name: one configuration, or an upload's replicates."""
    if name in method_keys():
        return [configure(name, changes)]
    saved = saved_configurations(dataset, user)
    if name not in saved:
        raise InputError(f"There is no method {name!r}. Choose from: {', '.join([*method_keys(), *saved])}.")
    if changes:
        raise InputError(f"{name!r} is saved as it is, and takes no parameters.")
    return [at_current_version(each) for each in saved[name]]


def at_current_version(saved: Configuration) -> Configuration:
    """Carry named settings over to the installed version of their method."""
    if saved.uploaded or saved.version == get_method(saved.method).version:
        return saved
    return configure(saved.method, saved.params, name=saved.name, dataset=saved.dataset, fitted_on=saved.fitted_on)

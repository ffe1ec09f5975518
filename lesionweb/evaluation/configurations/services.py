"""Make and find configurations."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from django.db import transaction
from django.db.models import Q, QuerySet

from lesionweb.accounts.models import User
from lesionweb.datasets.access import datasets_for
from lesionweb.datasets.models import Dataset
from lesionweb.evaluation.models import Configuration, ModelFile
from lesionweb.evaluation.models.model_files import KEY_PREFIX
from lesionweb.evaluation.models.model_files import is_model as is_model
from segmentation.errors import InputError
from segmentation.methods import DEFAULT_METHOD, get_method, method_keys
from segmentation.methods.base import Method
from segmentation.settings import Settings

_VERSIONED = re.compile(r"(.+)@(\d{1,9})")


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def configure(
    key: str,
    changes: Mapping[str, object] | None = None,
    *,
    name: str = "",
    dataset: Dataset | None = None,
    revision: int = 1,
    fitted_on: Iterable[str] = (),
) -> Configuration:
    """Return the configuration of a method with `changes` to its defaults. Name one with `save_settings`."""
    method = find_method(key)
    params, defaults = method.params(changes).model_dump(mode="json"), method.defaults.model_dump(mode="json")
    changed = ", ".join(f"{field}={value}" for field, value in params.items() if value != defaults[field])
    label = name or (f"{method.label} with {changed}" if changed else method.label)
    name = name or (f"{key}({changed})" if changed else key)
    fitted = sorted(method.fitted_on.union(fitted_on))
    return Configuration.objects.get_or_create(
        fingerprint=fingerprint(
            name if revision == 1 else [name, revision], dataset and dataset.pk, key, method.version, params, fitted
        ),
        defaults={
            "name": name,
            "label": label if revision == 1 else f"{label} (version {revision})",
            "revision": revision,
            "dataset": dataset,
            "method": key,
            "version": method.version,
            "params": params,
            "fitted_on": fitted,
        },
    )[0]


@transaction.atomic
def save_settings(
    key: str,
    changes: Mapping[str, object] | None = None,
    *,
    name: str,
    dataset: Dataset,
    user: User | None = None,
    fitted_on: Iterable[str] = (),
) -> Configuration:
    """Keep settings under a name. If that means other settings to `user` so far, these become its next version."""
    name, method = check_name(name, dataset, uploaded=False), find_method(key)
    Dataset.objects.select_for_update(no_key=True).get(pk=dataset.pk)
    last = _visible(dataset, user).filter(name=name).exclude(method="").order_by("revision", "pk").last()
    fitted = method.fitted_on.union(fitted_on)
    settings = dataset.pk, key, method.params(changes).model_dump(mode="json"), fitted
    if last and (last.dataset_id, last.method, last.params, frozenset(last.fitted_on)) == settings:
        return at_current_version(last)
    return configure(
        key, changes, name=name, dataset=dataset, revision=last.revision + 1 if last else 1, fitted_on=fitted
    )


def check_name(name: str, dataset: Dataset, *, uploaded: bool) -> str:
    """Return a user's name for a configuration, tidied, unless it could be taken for something else."""
    name = " ".join(name.split())
    if not 0 < len(name) <= 100 or "\0" in name:
        raise InputError("A name has 1 to 100 characters.")
    if name.casefold() in method_keys():
        raise InputError(f"{name!r} is a built-in method. Choose another name.")
    if _VERSIONED.fullmatch(name) and not uploaded:
        raise InputError("A name cannot end in @ and a number, which is how its versions are told apart.")
    namesakes = dataset.configurations.filter(name=name)
    if (namesakes.exclude(method="") if uploaded else namesakes.filter(method="")).exists():
        raise InputError(f"{name!r} already names {'settings' if uploaded else 'uploaded predictions'} here.")
    return name


def saved_configurations(dataset: Dataset | None, user: User | None) -> dict[str, list[Configuration]]:
    """Return the named configurations that can run on `dataset`, each name's newest version with its replicates."""
    saved: dict[str, list[Configuration]] = {}
    for row in _by_precedence(_visible(dataset, user).defer("fitted_on"), dataset):
        siblings = [each for each in saved.get(row.name, []) if each.uploaded and each.version == row.version]
        saved[row.name] = [*siblings, row] if row.uploaded else [row]
    return saved


def saved_settings(user: User | None, dataset: Dataset | None = None) -> list[Configuration]:
    """Return the newest version of each name that can outline a new photo."""
    newest = (rows[0] for _, rows in sorted(saved_configurations(dataset, user).items()))
    return [each for each in newest if each.method in method_keys() or is_model(each.method)]


def resolve(
    name: str, dataset: Dataset | None, user: User | None = None, changes: Mapping[str, object] | None = None
) -> list[Configuration]:
    """Return what a user means by a method's key or a saved name: one configuration, or an upload's replicates."""
    if name in method_keys():
        return [configure(name, changes)]
    saved = _saved_as(name, dataset, user)
    if changes:
        raise InputError(f"{name!r} is saved as it is, and takes no parameters.")
    return [at_current_version(each) for each in saved]


def method_named(name: str, user: User | None, dataset: Dataset | None = None) -> Method:
    """Return the method of a key, or that of a saved name with its settings as the defaults."""
    return get_method(name) if name in method_keys() else method_of(_saved_as(name, dataset, user)[0])


def key_behind(name: str, user: User | None, dataset: Dataset | None = None) -> str:
    """Return the key under which settings that start from `method_named` are saved."""
    return name if name in method_keys() else _saved_as(name, dataset, user)[0].method


def method_of(configuration: Configuration) -> Method:
    if configuration.uploaded:
        raise InputError(f"{configuration.name!r} is a set of uploaded predictions, and cannot outline a photo.")
    method = find_method(configuration.method)
    defaults, fitted_on = method.params(configuration.params), frozenset(configuration.fitted_on)
    return replace(method, label=configuration.label, defaults=defaults, fitted_on=fitted_on)


def settings_of(configuration: Configuration) -> Settings:
    """Return saved settings as Python reads them from a file."""
    if is_model(configuration.method):
        raise InputError("Settings of an uploaded model have no file. In Python, give `load_model` the same values.")
    own = set(configuration.fitted_on) - find_method(configuration.method).fitted_on
    return Settings(
        name=configuration.label, method=configuration.method, params=configuration.params, fitted_on=sorted(own)
    )


def helpers_of(configuration: Configuration | None, *, assisted: bool) -> str:
    """Name what a reference owes to methods: the one that it began as, and the network if its tools were used."""
    labels = [str(configuration)] if configuration else []
    if assisted and not (configuration and configuration.method == DEFAULT_METHOD):
        labels.append(get_method(DEFAULT_METHOD).label)
    return " and ".join(labels)


def at_current_version(saved: Configuration) -> Configuration:
    """Carry named settings over to the installed version of their method."""
    if saved.uploaded or saved.version == find_method(saved.method).version:
        return saved
    return configure(
        saved.method,
        saved.params,
        name=saved.name,
        dataset=saved.dataset,
        revision=saved.revision,
        fitted_on=saved.fitted_on,
    )


def _saved_as(name: str, dataset: Dataset | None, user: User | None) -> list[Configuration]:
    saved = saved_configurations(dataset, user)
    if name in saved:
        return saved[name]
    if (versioned := _VERSIONED.fullmatch(name)) and versioned[1] in saved:
        namesakes = _visible(dataset, user).filter(name=versioned[1])
        if replicates := list(namesakes.filter(method="", version=versioned[2]).order_by("pk")):
            return replicates
        versions = namesakes.filter(revision=versioned[2]).exclude(method="")
        if not versions:
            raise InputError(f"{versioned[1]!r} has no version {versioned[2]}.")
        return _by_precedence(versions, dataset)[-1:]
    raise InputError(f"There is no method {name!r}. Choose from: {', '.join([*method_keys(), *saved])}.")


def _visible(dataset: Dataset | None, user: User | None) -> QuerySet[Configuration]:
    """Named settings work anywhere, for those who can see where they were made. Commands have no user, and see all."""
    usable = (Q(dataset__in=datasets_for(user)) if user else Q(dataset__isnull=False)) & ~Q(method="")
    return Configuration.objects.filter(usable | Q(dataset=dataset) if dataset else usable, still_there(), ready=True)


def _by_precedence(rows: Iterable[Configuration], dataset: Dataset | None) -> list[Configuration]:
    """The one that a name means comes last: the dataset's own, and of those the newest."""
    return sorted(rows, key=lambda row: (row.dataset_id == (dataset and dataset.pk), row.revision, row.pk))


def find_method(key: str) -> Method:
    """Return the method of a stored `Configuration.method`. It checks no access, so give it no key from a request."""
    if not is_model(key):
        return get_method(key)
    if row := ModelFile.objects.filter(key=key).first():
        return row.method()
    raise InputError("The model has been deleted.")


def still_there() -> Q:
    """Match the configurations that are not of a deleted model. Those stay for their runs, but leave the menus."""
    return (
        ~Q(method__startswith=KEY_PREFIX) | Q(method__in=method_keys()) | Q(method__in=ModelFile.objects.values("key"))
    )

"""A method at other settings, named in one piece of text: `ncarg:margin=1,remove_hair=false`."""

import re
from collections.abc import Iterable, Mapping

from lesionweb.accounts.models import User
from lesionweb.datasets.models import Dataset
from lesionweb.evaluation.configurations.services import configure, resolve
from lesionweb.evaluation.models import Configuration
from segmentation.errors import InputError
from segmentation.methods import get_method, method_keys
from segmentation.results.scores import Contender

_WITH_SETTINGS = re.compile(r"(.+?):\s*(\w+\s*=.*)", re.DOTALL)


def split_settings(text: str) -> tuple[str, dict[str, str]]:
    if not (parts := _WITH_SETTINGS.fullmatch(text)):
        return text, {}
    pairs = [each.partition("=") for each in re.split(r",\s*(?=\w+\s*=)", parts[2])]
    changes = {name.strip(): value.strip() for name, _, value in pairs}
    if len(changes) < len(pairs):
        raise InputError(f"{text!r} sets a parameter twice. Name the method once for each setting.")
    return parts[1].strip(), changes


def resolve_variant(
    text: str, dataset: Dataset, user: User | None = None, changes: Mapping[str, object] | None = None
) -> list[Configuration]:
    """Like `resolve`, and a key or saved name may be followed by settings."""
    name, settings = split_settings(text)
    if not settings or dataset.configurations.filter(name=text).exists():
        return resolve(text, dataset, user, changes)
    if name in method_keys():
        return resolve(name, dataset, user, {**(changes or {}), **settings})
    saved = resolve(name, dataset, user, changes)[0]
    if saved.uploaded:
        raise InputError(f"{name!r} is a set of uploaded predictions, and has no parameters.")
    shown = text if saved.of_model else ""  # A model's key would mean nothing in a table.
    return [configure(saved.method, saved.params | settings, name=shown, fitted_on=saved.fitted_on)]


def named(text: str, contenders: Iterable[Contender]) -> list[Contender]:
    """Return those of some runs' methods that a user means by a name, or by what they gave `evaluate`."""
    contenders, (key, settings) = list(contenders), split_settings(text)
    found = [each for each in contenders if text in (each.name, each.configurations[0].name)]
    if not found and settings and key in method_keys():
        wanted = key, get_method(key).params(settings).model_dump(mode="json")
        found = [
            each for each in contenders if (each.configurations[0].method, each.configurations[0].params) == wanted
        ]
    if not found:
        known = ", ".join(dict.fromkeys(each.name for each in contenders))
        raise InputError(f"There is no method {text!r} in these results. Choose from: {known}.")
    return found

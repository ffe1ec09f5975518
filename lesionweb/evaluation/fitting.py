"""Recognise the cases that a configuration was trained or tuned on."""

import re

from lesionweb.datasets.models import Case

_ISIC_NAME = re.compile(r"ISIC_\d{7}", re.IGNORECASE)


def identities(case: Case) -> set[str]:
    """Return what identifies a case in any dataset: its photo's hash, and its ISIC name, which survives resizing."""
    return {case.sha256, *(name.upper() for name in _ISIC_NAME.findall(case.name))}


def was_fitted_on(fitted_on: frozenset[str], case: Case) -> bool:
    # A plug-in's `fitted_on` may hold names of any form.
    return not fitted_on.isdisjoint({*identities(case), case.name.rpartition("/")[2]})

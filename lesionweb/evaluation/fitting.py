"""Recognise the cases that a configuration was trained or tuned on."""

import re
from contextlib import suppress

from lesionweb.datasets.cases import thumbnail_pixels
from lesionweb.datasets.files import Damaged
from lesionweb.datasets.models import Case
from segmentation.audit.known_photos import TEST_COPIES, isic_name
from segmentation.audit.spectra import miniature

_ISIC_NAME = re.compile(r"ISIC_\d{7}", re.IGNORECASE)


def identities(case: Case) -> set[str]:
    """Return what identifies a case in any dataset: its photo's hash, and its ISIC name, as given or by its look."""
    names = {name.upper() for name in _ISIC_NAME.findall(case.name)}
    with suppress(Damaged):
        # Under their official names those stay in `test`, or its mean would not compare with any published one.
        if names.isdisjoint(TEST_COPIES) and (known := isic_name(miniature(thumbnail_pixels(case)))):
            names.add(known)
    return {case.sha256, *names}


def fitted_names(case: Case) -> set[str]:
    """Return all that a method's `fitted_on` may call a case. A plug-in's names may be of any form."""
    return {*identities(case), case.name.rpartition("/")[2]}


def was_fitted_on(fitted_on: frozenset[str], case: Case) -> bool:
    return bool(fitted_on) and not fitted_on.isdisjoint(fitted_names(case))

"""Recognise the cases that a configuration was trained or tuned on."""

from contextlib import suppress

from lesionweb.datasets.cases.photos import thumbnail_pixels
from lesionweb.datasets.models import Case
from lesionweb.storage.files import Damaged
from segmentation.audit.known_photos import isic_identities
from segmentation.audit.spectra import miniature


def identities(case: Case) -> set[str]:
    """Return what identifies a case in any dataset: its photo's hash, and its ISIC name, as given or by its look."""
    square = None
    with suppress(Damaged):
        square = miniature(thumbnail_pixels(case))
    return {case.sha256, *isic_identities(case.name, square)}


def fitted_names(case: Case) -> set[str]:
    """Return all that a method's `fitted_on` may call a case. A plug-in's names may be of any form."""
    return {*identities(case), case.name.rpartition("/")[2]}


def was_fitted_on(fitted_on: frozenset[str], case: Case) -> bool:
    return bool(fitted_on) and not fitted_on.isdisjoint(fitted_names(case))

"""Find a method for a command that needs no database, opening the site's only for a name that was saved there."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import django
from django.db import DatabaseError

from lesionweb.data_folder import require_data
from segmentation.errors import InputError
from segmentation.methods import method_keys

if TYPE_CHECKING:
    from segmentation.methods.base import Method


def method_called(name: str) -> Method:
    """Return the method of a key, of a model's or settings' file, or of a saved name."""
    from segmentation.segmenting import as_method

    if name in method_keys() or (Path(name).suffix and Path(name).is_file()):
        return as_method(name)
    try:
        require_data()
    except InputError:
        return as_method(name)  # It says what there is to choose from.
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lesionweb.settings")
    django.setup()
    from lesionweb.evaluation.configurations.services import method_named
    from lesionweb.schema import migrate_if_needed

    try:
        migrate_if_needed()
        return method_named(name, None)
    except DatabaseError as error:
        raise InputError(f"{name!r} is no method's key, and the saved names cannot be read: {error}") from error

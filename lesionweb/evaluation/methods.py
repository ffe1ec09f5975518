"""The methods that a configuration can name: those that are installed, and uploaded models."""

from django.db.models import Q

from lesionweb.evaluation.models import ModelFile
from lesionweb.evaluation.models.model_files import KEY_PREFIX
from lesionweb.evaluation.models.model_files import is_model as is_model
from segmentation.errors import InputError
from segmentation.methods import get_method, method_keys
from segmentation.methods.base import Method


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

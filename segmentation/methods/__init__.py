"""The registry of methods. Other packages add theirs through the `lesionweb.methods` entry point group."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, cast

from segmentation.errors import InputError

if TYPE_CHECKING:
    from segmentation.methods.base import Method

GROUP = "lesionweb.methods"
DEFAULT_METHOD = "network"

_BUILT_IN = {
    "network": "network:NETWORK",
    "threshold": "threshold:TUNED",
    "kmeans": "kmeans:TUNED",
    "ncarg": "ncarg:TUNED",
    "nssls": "nssls:NSSLS",
    "threshold-paper": "threshold:PAPER",
    "kmeans-paper": "kmeans:PAPER",
    "ncarg-paper": "ncarg:PAPER",
    "control": "control:CONTROL",
    "otsu": "otsu:OTSU",
    "fcm": "fcm:FCM",
    "chan-vese": "chan_vese:CHAN_VESE",
    "watershed": "watershed:WATERSHED",
}


@cache
def _entries() -> dict[str, EntryPoint]:
    entries = {key: EntryPoint(key, f"{__name__}.{target}", GROUP) for key, target in _BUILT_IN.items()}
    for entry in entry_points(group=GROUP):
        entries.setdefault(entry.name, entry)
    return entries


def method_keys() -> list[str]:
    """Return every method's key, without importing any method."""
    return list(_entries())


def get_method(key: str) -> Method:
    """Return the method called `key`, importing only what it needs."""
    if key not in _entries():
        raise InputError(f"There is no method {key!r}. Choose from: {', '.join(method_keys())}.")
    return cast("Method", _entries()[key].load())

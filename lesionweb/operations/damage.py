"""Find the stored files that are missing or damaged, and say whose they are."""

from collections.abc import Iterator

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS
from tqdm import tqdm

from lesionweb.datasets.models import Case
from lesionweb.downloads.models import Download
from lesionweb.storage.files import Damaged, read_stored
from lesionweb.storage.orphans import file_fields

ROWS_AT_ONCE = 2000
MENDING = "Importing the original again restores a photo or a mask, and a new run restores a method's mask."


def stored_files(alias: str = DEFAULT_DB_ALIAS) -> Iterator[tuple[str, str]]:
    """Give each file that a row names, with the hash that the row has for it, if any. Rows may share a file."""
    models = sorted(apps.get_models(), key=lambda model: model is not Case)
    for model in models:
        for field in file_fields(model) if model is not Download else ():
            columns = (field, "sha256") if (model, field) == (Case, "photo") else (field,)
            for name, *sha256 in model._base_manager.using(alias).values_list(*columns).iterator(ROWS_AT_ONCE):
                if name:
                    yield name, "".join(sha256)


def find_damage() -> tuple[int, list[Damaged]]:
    """Read every stored file. Return how many there are, and what is wrong with any."""
    count, found = 0, dict[str, Damaged]()
    for name, sha256 in tqdm(stored_files(), unit=" files", disable=None, leave=False):
        count += 1
        try:
            read_stored(name, sha256)
        except Damaged as damage:
            found[name] = Damaged(name, damage.fault)  # Without the traceback, which holds its bytes.
    return count, list(found.values())


def describe(damage: Damaged, alias: str = DEFAULT_DB_ALIAS) -> str:
    """Name a bad file's dataset and case. Return nothing if its row has been deleted meanwhile."""
    for model in apps.get_models():
        for field in file_fields(model):
            if row := model._base_manager.using(alias).filter(**{field: damage.name}).first():
                case = row if isinstance(row, Case) else getattr(row, "case", None)
                whose = f"{case.dataset}, case {case}" if case else row
                what = field if case is row else model._meta.verbose_name
                return f"{whose}: the {what} is {damage.fault} ({damage.name})"
    return ""

"""Create and find datasets."""

from django.db import transaction

from lesionweb.accounts.models import User
from lesionweb.datasets.access import datasets_for
from lesionweb.datasets.models import Dataset, Membership, Role
from segmentation.errors import InputError


def checked_name(name: str, user: User | None, renamed: Dataset | None = None) -> str:
    """Return a new or changed name, tidied. It need only differ from the user's own, or it would reveal others'."""
    name = name.strip()
    if not 0 < len(name) <= 200 or "\0" in name:
        raise InputError("A dataset's name has 1 to 200 characters.")
    others = [each for each in datasets_for(user, Role.BLIND_RATER) if each != renamed] if user else []
    if any(each.name.casefold() == name.casefold() for each in others):
        raise InputError(f"You already have a dataset called {name!r}.")
    return name


@transaction.atomic
def create_dataset(*, name: str, owner: User | None, **details: object) -> Dataset:
    """Create a private dataset. One without an owner, as commands make, is seen by admins until they share it."""
    dataset = Dataset.objects.create(name=checked_name(name, owner), **details)
    if owner:
        Membership.objects.create(dataset=dataset, user=owner, role=Role.OWNER)
    return dataset


@transaction.atomic
def find_dataset(name: str, *, create: bool = False) -> Dataset:
    """Find the dataset that a command names, by its name in any letter case or as `#id`."""
    name = name.strip()
    found = list(Dataset.objects.filter(name=name)) or list(Dataset.objects.filter(name__iexact=name))
    if not found and name.startswith("#") and name[1:].isdecimal():
        found = list(Dataset.objects.filter(pk=name[1:]))
    if len(found) > 1:
        raise InputError(f"Several datasets are called {name!r}. Name one as {' or '.join(f'#{d.pk}' for d in found)}.")
    if found:
        return found[0]
    if create:
        return create_dataset(name=name, owner=None)
    names = ", ".join(Dataset.objects.order_by("name").values_list("name", flat=True)[:20])
    raise InputError(
        f"There is no dataset called {name!r}. " + (f"There are: {names}." if names else "Import one first.")
    )

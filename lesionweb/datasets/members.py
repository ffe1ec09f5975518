"""Share a dataset."""

from django.db import transaction

from lesionweb.accounts.models import User
from lesionweb.datasets.activity import record
from lesionweb.datasets.models import Dataset, Membership, Role
from segmentation.errors import InputError


@transaction.atomic
def set_role(*, dataset: Dataset, username: str, role: Role | None, by: User | None) -> None:
    """Give someone a role in a dataset, or with None take them out of it."""
    user = _find_user(username)
    Dataset.objects.select_for_update().get(pk=dataset.pk)  # Two owners may not each remove the other.
    owners = dataset.memberships.filter(role=Role.OWNER)
    if role != Role.OWNER and list(owners.values_list("user", flat=True)) == [user.pk]:
        raise InputError(f"{user} is the only owner. Make someone else an owner first.")
    if role is not None:
        Membership.objects.update_or_create(dataset=dataset, user=user, defaults={"role": role})
        record(by, dataset, "shared", f"with {user} as {role.label}")
    elif dataset.memberships.filter(user=user).delete()[0]:
        record(by, dataset, "removed", f"the member {user}")


def _find_user(username: str) -> User:
    name = User.normalize_username(username.replace("\0", "").strip())
    found = User.objects.filter(username=name) or User.objects.filter(username__iexact=name)
    if len(found) != 1:
        raise InputError(f"Nobody here is called {name!r}. An admin can invite them.")
    return found[0]

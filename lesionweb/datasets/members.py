"""Share a dataset."""

from collections.abc import Mapping

from django.db import transaction

from lesionweb.accounts.models import User
from lesionweb.datasets.activity import record
from lesionweb.datasets.models import Dataset, Membership, Role
from segmentation.errors import InputError


@transaction.atomic
def add_member(*, dataset: Dataset, username: str, role: Role, by: User | None) -> None:
    user = _find_user(username)
    if member := dataset.memberships.filter(user=user).first():
        raise InputError(f"{user} is already a member, as {member.get_role_display()}. Change that in the list.")
    set_roles(dataset=dataset, roles={user: role}, by=by)


@transaction.atomic
def set_roles(*, dataset: Dataset, roles: Mapping[User, Role | None], by: User | None) -> None:
    """Give people roles in a dataset, or with None take them out of it. All happen, or none."""
    Dataset.objects.select_for_update().get(pk=dataset.pk)  # Two owners may not each remove the other.
    owners = dataset.memberships.filter(role=Role.OWNER)
    former_owner = owners.first()
    for user, role in roles.items():
        if role is not None:
            Membership.objects.update_or_create(dataset=dataset, user=user, defaults={"role": role})
            record(by, dataset, "shared", f"with {user} as {role.label}")
        elif dataset.memberships.filter(user=user).delete()[0]:
            record(by, dataset, "removed", f"the member {user}")
    if former_owner and not owners.exists():
        raise InputError(f"{former_owner.user} is the only owner. Make someone else an owner first.")


def _find_user(username: str) -> User:
    name = User.normalize_username(username.replace("\0", "").strip())
    found = User.objects.filter(username=name) or User.objects.filter(username__iexact=name)
    if len(found) != 1:
        raise InputError(f"Nobody here is called {name!r}. An admin can invite them.")
    return found[0]

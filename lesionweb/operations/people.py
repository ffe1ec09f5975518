"""Change what an account may do. The People page and Django's admin both come here."""

from django.db import transaction

from lesionweb.accounts.models import User
from lesionweb.datasets.activity import record
from segmentation.errors import InputError

CHANGES = {
    "deactivated": {"is_active": False},
    "reactivated": {"is_active": True},
    "promoted": {"is_staff": True, "is_superuser": True},
    "demoted": {"is_staff": False, "is_superuser": False},
}


@transaction.atomic
def change_account(*, person: User, change: str, by: User) -> None:
    if change not in CHANGES:
        raise InputError("That is not a change that an account can have.")
    admins = User.objects.select_for_update().filter(is_superuser=True, is_active=True)
    if person == by or by not in admins:  # Two admins may not each remove the other.
        raise InputError("Another admin must do that, so that the site is never left without one.")
    if User.objects.filter(pk=person.pk).exclude(**CHANGES[change]).update(**CHANGES[change]):
        if change == "deactivated":
            person.revoke_credentials()
        record(by, None, change, person.username)

"""Django's admin goes through the site's own services."""

from lesionweb.accounts.models import User
from lesionweb.datasets.models import Activity, Role
from tests.factories import add_case


def change_members(client, dataset, *rows):
    form = {"name": dataset.name, "memberships-TOTAL_FORMS": len(rows), "memberships-INITIAL_FORMS": 1}
    for place, row in enumerate(rows):
        form |= {f"memberships-{place}-{name}": value for name, value in row.items()}
    return client.post(f"/admin/datasets/dataset/{dataset.pk}/change/", form)


def test_it_cannot_remove_the_only_owner_and_logs_new_roles(admin_client, dataset, owner):
    leaving = {"id": dataset.memberships.get().pk, "user": owner.pk, "role": Role.OWNER, "DELETE": "on"}
    assert "only owner" in change_members(admin_client, dataset, leaving).text
    assert dataset.memberships.get().user == owner
    ada = User.objects.create_user("ada")
    change_members(admin_client, dataset, leaving, {"user": ada.pk, "role": Role.OWNER})
    assert dataset.memberships.get().user == ada
    assert set(map(str, Activity.objects.all())) == {"admin removed the member owner", "admin shared with ada as owner"}


def test_it_cannot_deactivate_or_delete_the_only_admin(admin_client, admin_user):
    address = f"/admin/accounts/user/{admin_user.pk}"
    assert "Another admin" in admin_client.post(f"{address}/change/", {"username": "admin"}).text
    assert admin_client.post(f"{address}/delete/", {"post": "yes"}).status_code == 403
    assert User.objects.get(is_active=True, is_superuser=True) == admin_user


def test_its_deletions_are_logged(admin_client, dataset):
    case = add_case(dataset, "a")
    admin_client.post(f"/admin/datasets/case/{case.pk}/delete/", {"post": "yes"})
    assert str(dataset.activity.get()) == "admin deleted the case a"

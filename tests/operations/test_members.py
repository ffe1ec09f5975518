from lesionweb.accounts.models import User
from lesionweb.datasets.models import Role


def test_an_owner_shares_changes_a_role_and_takes_it_back_and_the_log_says_so(owner_client, dataset):
    ada = User.objects.create_user("Ada")
    for role, expected in [("viewer", [Role.VIEWER]), ("editor", [Role.EDITOR]), ("none", [])]:
        owner_client.post(f"/datasets/{dataset.pk}/members/", {"username": " ada ", "role": role})
        assert list(ada.memberships.values_list("role", flat=True)) == expected
    log = owner_client.get(f"/datasets/{dataset.pk}/activity/").context["page"]
    assert list(map(str, log))[:3] == [
        "owner removed the member Ada",
        "owner shared with Ada as editor",
        "owner shared with Ada as viewer",
    ]


def test_the_only_owner_cannot_leave_and_an_unknown_name_is_refused(owner_client, dataset):
    for username, cause in [("owner", "only owner"), ("<b>x", "called &#x27;&lt;b&gt;x")]:
        response = owner_client.post(f"/datasets/{dataset.pk}/members/", {"username": username, "role": "viewer"})
        assert (response.status_code, cause in response.text) == (400, True)
    assert list(dataset.memberships.values_list("role", flat=True)) == [Role.OWNER]

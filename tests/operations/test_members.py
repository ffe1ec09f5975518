import pytest

from lesionweb.accounts.models import User
from lesionweb.datasets.models import Role


@pytest.fixture
def send(owner_client, dataset):
    User.objects.create_user("Ada")
    return lambda **form: owner_client.post(f"/datasets/{dataset.pk}/members/", form)


def roles(dataset):
    return dict(dataset.memberships.values_list("user__username", "role"))


def changes(dataset, **new_roles):
    form = {}
    for row in dataset.memberships.all():
        was = Role(row.role).name.lower()
        form |= {f"was-{row.pk}": was, f"role-{row.pk}": new_roles.get(row.user.username, was)}
    return form


def test_an_owner_shares_changes_a_role_and_takes_it_back_and_the_log_says_so(send, owner_client, dataset):
    send(username=" ada ", role="viewer")
    send(**changes(dataset, Ada="editor"))
    assert roles(dataset) == {"owner": Role.OWNER, "Ada": Role.EDITOR}
    send(**changes(dataset, Ada="none"))
    assert roles(dataset) == {"owner": Role.OWNER}
    log = owner_client.get(f"/datasets/{dataset.pk}/activity/").context["page"]
    assert list(map(str, log))[:3] == [
        "owner removed the member Ada",
        "owner shared with Ada as editor",
        "owner shared with Ada as viewer",
    ]


@pytest.mark.parametrize(("username", "cause"), [("owner", "already a member"), ("<b>x", "called &#x27;&lt;b&gt;x")])
def test_adding_a_member_never_changes_one(send, dataset, username, cause):
    response = send(username=username, role="viewer")
    assert (response.status_code, cause in response.text) == (400, True)
    assert roles(dataset) == {"owner": Role.OWNER}


def test_the_only_owner_can_leave_only_by_naming_another(send, dataset):
    send(username="Ada", role="blind_rater")
    assert "only owner" in send(**changes(dataset, owner="none", Ada="editor")).text
    assert roles(dataset) == {"owner": Role.OWNER, "Ada": Role.BLIND_RATER}
    send(**changes(dataset, owner="viewer", Ada="owner"))
    assert roles(dataset) == {"owner": Role.VIEWER, "Ada": Role.OWNER}


def test_saving_leaves_a_role_that_someone_else_changed_meanwhile(send, dataset):
    send(username="Ada", role="editor")
    stale = changes(dataset)
    send(**changes(dataset, Ada="viewer"))
    send(**stale)
    assert roles(dataset)["Ada"] == Role.VIEWER

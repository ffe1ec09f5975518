from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth import get_user
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from lesionweb.accounts.models import Token, User
from lesionweb.accounts.tokens import token_user
from lesionweb.datasets.models import Activity

PASSWORD = "a synthetic pass phrase"
pytestmark = pytest.mark.django_db


def log_in(username, password, address="127.0.0.1"):
    client = Client(REMOTE_ADDR=address)
    response = client.post("/accounts/login/", {"username": username, "password": password})
    return response.status_code, get_user(client).is_authenticated


def follow_link(link, password=PASSWORD):
    client = Client()
    form = client.get(link, follow=True)
    client.post(form.request["PATH_INFO"], {"new_password1": password, "new_password2": password})
    return get_user(client).is_authenticated


@pytest.fixture
def ada():
    return User.objects.create_user("ada", password=PASSWORD)


def test_an_invitation_sets_a_password_once(admin_client):
    link = admin_client.post("/people/", {"username": " grace "}, follow=True).context["link"]
    assert log_in("grace", "")[1] is False
    assert follow_link(link)
    assert not follow_link(link, "another synthetic phrase")
    assert log_in("grace", PASSWORD) == (302, True)
    assert str(Activity.objects.get()) == "admin invited grace"


@pytest.mark.parametrize(("username", "cause"), [("ADA", "already someone"), ("a b", "no spaces"), ("a\0", "letters")])
def test_a_bad_invitation_names_its_cause(admin_client, ada, username, cause):
    response = admin_client.post("/people/", {"username": username})
    assert response.status_code == 400
    assert cause in response.text


def test_five_wrong_passwords_lock_that_user_out_at_that_address_for_a_while(ada):
    User.objects.create_user("grace", password=PASSWORD)
    assert [log_in("ada", "wrong")[0] for _ in range(5)] == [200, 200, 200, 200, 429]
    assert log_in("ada", PASSWORD) == (429, False)
    assert log_in("grace", PASSWORD) == (302, True)
    assert log_in("ada", PASSWORD, "127.0.0.2") == (302, True)
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=16))
    assert log_in("ada", PASSWORD) == (302, True)


def test_a_password_link_lifts_a_lock_out(admin_client, ada):
    for _ in range(5):
        log_in("ada", "wrong")
    assert follow_link(
        admin_client.post(f"/people/{ada.pk}/link/", follow=True).context["link"], "a new synthetic phrase"
    )
    assert log_in("ada", "a new synthetic phrase") == (302, True)


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(client, ada):
    client.force_login(ada)
    secret = client.post("/accounts/tokens/", {"name": "training"}, follow=True).context["secret"]
    assert secret not in client.get("/accounts/tokens/").text
    assert secret[3:] not in str(Token.objects.values().get())
    assert token_user(secret) == ada
    client.post(f"/accounts/tokens/{Token.objects.get().pk}/revoke/")
    assert token_user(secret) is None


def test_a_new_password_link_ends_the_earlier_one(admin_client, ada):
    first, second = (admin_client.post(f"/people/{ada.pk}/link/", follow=True).context["link"] for _ in range(2))
    assert not follow_link(first)
    assert follow_link(second)


def test_changepassword_lifts_a_lock_out_which_people_shows(admin_client, ada, monkeypatch):
    for _ in range(5):
        log_in("ada", "wrong")
    assert "locked out" in admin_client.get("/people/").text
    monkeypatch.setattr("getpass.getpass", lambda prompt: "a new synthetic phrase")
    call_command("changepassword", "ada")
    assert "locked out" not in admin_client.get("/people/").text
    assert log_in("ada", "a new synthetic phrase") == (302, True)


@pytest.mark.parametrize("door", ["people", "admin"])
def test_deactivating_someone_ends_their_session_token_and_link_for_good(admin_client, client, ada, door):
    client.force_login(ada)
    secret = client.post("/accounts/tokens/", {"name": "training"}, follow=True).context["secret"]
    link = admin_client.post(f"/people/{ada.pk}/link/", follow=True).context["link"]
    for change, switch in [("deactivated", {}), ("reactivated", {"is_active": "on"})]:
        if door == "people":
            admin_client.post(f"/people/{ada.pk}/change/", {"change": change})
        else:
            admin_client.post(f"/admin/accounts/user/{ada.pk}/change/", {"username": "ada"} | switch)
        assert str(Activity.objects.latest("pk")) == f"admin {change} ada"
    assert client.get("/").status_code == 302
    assert token_user(secret) is None
    assert not follow_link(link)
    assert log_in("ada", PASSWORD) == (302, True)


def test_an_admin_cannot_remove_themselves(admin_client, admin_user):
    assert admin_client.post(f"/people/{admin_user.pk}/change/", {"change": "demoted"}).status_code == 400
    assert User.objects.get(pk=admin_user.pk).is_superuser

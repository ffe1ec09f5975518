import pytest

from lesionweb.accounts.first_admin import first_admin_path
from lesionweb.accounts.models import User

FORM = {"password1": "a synthetic pass phrase", "password2": "a synthetic pass phrase"}


@pytest.mark.django_db
def test_the_link_makes_one_admin_and_then_nothing(client):
    path = first_admin_path()
    for username in ("first", "second"):
        client.post(path, FORM | {"username": username})
    assert list(User.objects.values_list("username", "is_superuser")) == [("first", True)]
    assert first_admin_path() is None


@pytest.mark.django_db
def test_a_link_that_the_server_did_not_print_is_not_found(client):
    assert client.post(f"{first_admin_path()[:-3]}/", FORM | {"username": "x"}).status_code == 404
    assert not User.objects.exists()

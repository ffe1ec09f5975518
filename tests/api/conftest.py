import pytest
from django.test import Client

from lesionweb.accounts.tokens import create_token


@pytest.fixture
def api(owner):
    return Client(enforce_csrf_checks=True, headers={"authorization": f"Bearer {create_token(user=owner, name='t')}"})

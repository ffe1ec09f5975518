"""One-time links that set a password. An admin passes them on, so no mail server is needed."""

from typing import Any

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from lesionweb.accounts.models import User
from segmentation.errors import InputError


class PasswordLinks(PasswordResetTokenGenerator):
    """A link is void once the password changes, its person logs in, or their links are revoked."""

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        return f"{super()._make_hash_value(user, timestamp)}{user.link_salt}"


def invite(username: str) -> User:
    """Create an account that nobody can log in to until its link has been used."""
    user = User(username=User.normalize_username(username.strip()))
    user.set_unusable_password()
    try:
        user.clean_fields()
    except ValidationError:
        raise InputError("A username has 1 to 150 letters, digits and @ . + - _, and no spaces.") from None
    if User.objects.filter(username__iexact=user.username).exists():
        raise InputError(f"There is already someone called {user.username}.")
    user.save()
    return user


def password_path(user: User) -> str:
    """Issue a link, in place of any earlier one."""
    user.revoke_links()
    who = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("set_password", args=[who, PasswordLinks().make_token(user)])

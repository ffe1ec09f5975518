"""API tokens."""

import hashlib
import secrets

from django.utils import timezone

from lesionweb.accounts.models import Token, User
from segmentation.errors import InputError


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()  # 256 random bits need no salt and no slow hash.


def create_token(*, user: User, name: str) -> str:
    """Return the secret, which can never be shown again."""
    name = " ".join(name.split())
    if not 0 < len(name) <= 100 or "\0" in name:
        raise InputError("A token's name has 1 to 100 characters.")
    secret = f"lw_{secrets.token_urlsafe(32)}"
    Token.objects.create(user=user, name=name, digest=_digest(secret))
    return secret


def token_user(secret: str) -> User | None:
    token = Token.objects.select_related("user").filter(digest=_digest(secret), user__is_active=True).first()
    if token is None:
        return None
    if token.used_on != timezone.localdate():  # By the day, so that reading takes no write lock.
        Token.objects.filter(pk=token.pk).update(used_on=timezone.localdate())
    return token.user

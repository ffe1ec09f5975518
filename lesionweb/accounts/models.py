import secrets

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.http import HttpRequest


class User(AbstractUser):
    """Someone who can log in. An admin is a superuser, and may see and change every dataset."""

    # Sessions and password links are signed over these, so a new value voids all that came before.
    session_salt = models.CharField(max_length=32, blank=True, editable=False)
    link_salt = models.CharField(max_length=32, blank=True, editable=False)

    def get_session_auth_hash(self) -> str:
        return super().get_session_auth_hash() + self.session_salt

    def revoke_links(self) -> None:
        self.link_salt = secrets.token_hex(16)
        self.save(update_fields=["link_salt"])

    def revoke_credentials(self) -> None:
        """End every session, token and password link for good."""
        self.session_salt = secrets.token_hex(16)
        self.save(update_fields=["session_salt"])
        self.revoke_links()
        self.tokens.all().delete()


class Token(models.Model):
    """Lets a script act as its user through the API. Only the secret's hash is kept."""

    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_on = models.DateField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name


class UserRequest(HttpRequest):
    """A request that has passed the log-in check."""

    user: User

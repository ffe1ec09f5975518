from django.contrib.auth.models import AbstractUser
from django.db import models
from django.http import HttpRequest


class User(AbstractUser):
    """Someone who can log in. An admin is a superuser, and may see and change every dataset."""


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

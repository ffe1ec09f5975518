from django.contrib.auth.models import AbstractUser
from django.http import HttpRequest


class User(AbstractUser):
    """Someone who can log in. An admin is a superuser, and may see and change every dataset."""


class UserRequest(HttpRequest):
    """A request that has passed the log-in check."""

    user: User

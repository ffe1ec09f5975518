"""The link that creates the first admin. Only someone who can read the server's output has it."""

from datetime import timedelta

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.core import signing
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from lesionweb.accounts.models import User

SALT = "first admin"
VALID_FOR = timedelta(days=1)


class FirstAdminForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]


def admin_exists() -> bool:
    return User.objects.filter(is_superuser=True).exists()


def first_admin_path() -> str | None:
    """Return the link's path, or None once there is an admin."""
    return None if admin_exists() else reverse("first_admin", args=[signing.dumps(0, salt=SALT).replace(":", ".")])


@login_not_required
def create_first_admin(request: HttpRequest, token: str) -> HttpResponse:
    try:
        signing.loads(token.replace(".", ":"), salt=SALT, max_age=VALID_FOR)
    except signing.BadSignature:
        raise Http404 from None
    if admin_exists():
        return redirect("login")
    form = FirstAdminForm(request.POST or None, instance=User(is_staff=True, is_superuser=True))
    if not form.is_valid():
        return render(request, "accounts/first_admin.html", {"form": form})
    admin = form.save(commit=False)
    with transaction.atomic():
        if admin_exists():
            return redirect("login")
        admin.save()
    login(request, admin, backend="django.contrib.auth.backends.ModelBackend")
    return redirect("/")

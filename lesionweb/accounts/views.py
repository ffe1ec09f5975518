from typing import Any

from django.contrib import messages
from django.contrib.auth import views as auth
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from lesionweb.accounts.invitations import PasswordLinks
from lesionweb.accounts.models import User, UserRequest
from lesionweb.accounts.shown_once import redirect_with_secret, shows_secret
from lesionweb.accounts.tokens import create_token


class SetPassword(auth.PasswordResetConfirmView):
    template_name = "accounts/set_password.html"
    success_url = "/"
    token_generator = PasswordLinks()
    post_reset_login = True
    post_reset_login_backend = "django.contrib.auth.backends.ModelBackend"

    def get_user(self, uidb64: str) -> Any:
        user = super().get_user(uidb64)
        return user if isinstance(user, User) and user.is_active else None


class ChangePassword(SuccessMessageMixin, auth.PasswordChangeView):  # type: ignore[type-arg]
    template_name = "accounts/change_password.html"
    success_url = "/"
    success_message = "Your password is changed, and your other browsers are logged out."


@shows_secret
def tokens(request: UserRequest, secret: str) -> HttpResponse:
    if request.method == "POST":
        return redirect_with_secret(
            request, "tokens", create_token(user=request.user, name=request.POST.get("name", ""))
        )
    return render(request, "accounts/tokens.html", {"tokens": request.user.tokens.order_by("-pk"), "secret": secret})


@require_POST
def revoke_token(request: UserRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(request.user.tokens, pk=pk)
    token.delete()
    messages.success(request, f"“{token}” no longer works.")
    return redirect("tokens")

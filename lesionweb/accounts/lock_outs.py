"""Who is locked out after too many wrong passwords."""

from axes.models import AccessAttempt
from axes.utils import reset
from django.conf import settings
from django.db.models import Sum
from django.utils import timezone

from lesionweb.accounts.models import User


def locked_out() -> set[str]:
    """Return the usernames that cannot log in from some address just now."""
    recent = AccessAttempt.objects.filter(attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME)
    counted = recent.values("username", "ip_address").annotate(failures=Sum("failures_since_start"))
    return {each["username"] or "" for each in counted.filter(failures__gte=settings.AXES_FAILURE_LIMIT)}


class NewPasswordUnlocks:
    """A password validator, since Django tells those of every new password: a link's, the admin's or a command's."""

    def validate(self, password: str, user: User | None = None) -> None:
        pass

    def get_help_text(self) -> str:
        return "A new password ends a lock-out."

    def password_changed(self, password: str, user: User) -> None:
        reset(username=user.username)

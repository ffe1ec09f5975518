from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin

from lesionweb.accounts.models import User, UserRequest
from lesionweb.datasets.activity import record
from lesionweb.operations.people import change_account

SWITCHES = {"is_active": ("deactivated", "reactivated"), "is_superuser": ("demoted", "promoted")}
"""The change that turns each off, and on."""


@admin.register(User)
class PersonAdmin(UserAdmin):  # type: ignore[type-arg]
    fieldsets = [(None, {"fields": ["username", "password", "first_name", "last_name", "email", *SWITCHES]})]
    list_display = ["username", *SWITCHES, "last_login"]
    list_filter = list(SWITCHES)

    def has_delete_permission(self, request: Any, obj: User | None = None) -> bool:
        return False  # Deactivating keeps their name on their work, and their datasets' owner.

    def save_model(self, request: UserRequest, obj: User, form: Any, change: bool) -> None:  # type: ignore[override]
        if not change:
            obj.save()
            record(request.user, None, "invited", obj.username)
            return
        obj.save(update_fields=[name for name in form.changed_data if name not in {*SWITCHES, "password"}])
        for name in SWITCHES.keys() & form.changed_data:
            change_account(person=obj, change=SWITCHES[name][getattr(obj, name)], by=request.user)

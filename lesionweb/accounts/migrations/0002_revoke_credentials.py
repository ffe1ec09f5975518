from typing import Any

from django.db import migrations, models


def revoke_for_the_deactivated(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    deactivated = apps.get_model("accounts", "User").objects.using(alias).filter(is_active=False)
    deactivated.update(session_salt="deactivated", link_salt="deactivated")
    apps.get_model("accounts", "Token").objects.using(alias).filter(user__is_active=False).delete()


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="link_salt",
            field=models.CharField(blank=True, editable=False, max_length=32),
        ),
        migrations.AddField(
            model_name="user",
            name="session_salt",
            field=models.CharField(blank=True, editable=False, max_length=32),
        ),
        migrations.RunPython(revoke_for_the_deactivated, migrations.RunPython.noop),
    ]

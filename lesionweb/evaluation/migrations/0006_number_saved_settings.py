from typing import Any

from django.db import migrations


def number_saved_settings(apps: Any, schema_editor: Any) -> None:
    """Settings that a later save hid become the earlier versions of their name."""
    rows = apps.get_model("evaluation", "Configuration").objects.using(schema_editor.connection.alias)
    last: dict[str, tuple[int, object]] = {}
    for row in list(rows.exclude(method="").exclude(dataset=None).defer("fitted_on").order_by("pk")):
        revision, settings = last.get(row.name, (0, None))
        revision += settings != (row.dataset_id, row.method, row.params)
        last[row.name] = revision, (row.dataset_id, row.method, row.params)
        rows.filter(pk=row.pk).update(revision=revision)


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0005_tuning")]

    operations = [migrations.RunPython(number_saved_settings, migrations.RunPython.noop)]

from typing import Any

from django.db import migrations

RENAMED = {"level": "threshold", "second_look": "test_time_augmentation"}


def rename_parameters(apps: Any, schema_editor: Any) -> None:
    rows = apps.get_model("evaluation", "Configuration").objects.using(schema_editor.connection.alias)
    for pk, params in list(rows.filter(method="network").values_list("pk", "params")):
        rows.filter(pk=pk).update(params={RENAMED.get(name, name): value for name, value in params.items()})


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0006_number_saved_settings")]

    operations = [migrations.RunPython(rename_parameters)]

import uuid
from typing import Any

from django.db import migrations, models


def give_each_case_its_own(apps: Any, schema_editor: Any) -> None:
    cases = apps.get_model("datasets", "Case").objects.using(schema_editor.connection.alias)
    drawn = [cases.model(pk=pk, blind_id=uuid.uuid4()) for pk in cases.values_list("pk", flat=True)]
    cases.bulk_update(drawn, ["blind_id"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [("datasets", "0001_initial")]

    operations = [
        migrations.AddField("case", "blind_id", models.UUIDField(null=True)),
        migrations.RunPython(give_each_case_its_own, migrations.RunPython.noop),
        migrations.AlterField("case", "blind_id", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
    ]

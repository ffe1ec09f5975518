from typing import Any

from django.db import migrations


def carry_on_deletions(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    for dataset in apps.get_model("operations", "Deletion").objects.using(alias).values_list("dataset", flat=True):
        job = (
            apps.get_model("jobs", "Job")
            .objects.using(alias)
            .create(
                steps=["lesionweb.operations.deleting.delete_rest"],
                args={"dataset": dataset},
                lock=f"deletion of dataset {dataset}",
            )
        )
        apps.get_model("jobs", "Lane").objects.using(alias).create(job=job)


class Migration(migrations.Migration):
    dependencies = [("operations", "0001_initial"), ("jobs", "0002_job_lane")]

    operations = [
        migrations.RunPython(carry_on_deletions),
        migrations.DeleteModel("Deletion"),
        migrations.DeleteModel("Sweep"),
    ]

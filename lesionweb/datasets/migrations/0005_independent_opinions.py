from typing import Any

from django.db import migrations, models


def compare_raters_again(apps: Any, schema_editor: Any) -> None:
    """A correction used to drop its case from the independent pairs. Finding them again reads files, so it is a job."""
    alias = schema_editor.connection.alias
    if apps.get_model("datasets", "Reference").objects.using(alias).filter(rater="majority").exists():
        steps = ["lesionweb.datasets.references.raters.recompare"]
        job = apps.get_model("jobs", "Job").objects.using(alias).create(steps=steps, args={"after": 0})
        apps.get_model("jobs", "Lane").objects.using(alias).create(job=job)


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0004_facet_counts"),
        ("jobs", "0002_job_lane"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="agreement",
            name="one_agreement_per_pair",
        ),
        migrations.AlterField(
            model_name="reference",
            name="origin",
            field=models.CharField(
                choices=[
                    ("imported", "Imported"),
                    ("drawn", "Drawn"),
                    ("redrawn", "Redrawn"),
                    ("edited", "Edited"),
                    ("accepted", "Accepted"),
                    ("restored", "Restored"),
                    ("majority", "Majority"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddConstraint(
            model_name="agreement",
            constraint=models.UniqueConstraint(
                fields=("case", "first", "second", "independent"), name="one_agreement_per_pair"
            ),
        ),
    ]

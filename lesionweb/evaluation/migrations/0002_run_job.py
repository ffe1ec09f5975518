from typing import Any

from django.db import migrations, models


def carry_on_runs(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    for run in apps.get_model("evaluation", "Run").objects.using(alias).filter(state="running"):
        run.job = (
            apps.get_model("jobs", "Job")
            .objects.using(alias)
            .create(
                steps=["lesionweb.evaluation.runs.job.assess_cases", "lesionweb.evaluation.runs.job.wrap_up"],
                args={"run": run.pk},
                dataset_id=run.dataset_id,
            )
        )
        run.save(update_fields=["job"])
        apps.get_model("jobs", "Lane").objects.using(alias).create(job=run.job)


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0001_initial"), ("jobs", "0002_job_lane")]

    operations = [
        migrations.RemoveField("run", "problem"),
        migrations.RemoveField("run", "served_at"),
        migrations.AddField(
            "run",
            "job",
            models.ForeignKey(blank=True, null=True, on_delete=models.SET_NULL, related_name="+", to="jobs.job"),
        ),
        migrations.RunPython(carry_on_runs),
    ]

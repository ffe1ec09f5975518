from typing import Any

from django.db import migrations, models

STEPS = [f"lesionweb.importing.job.{name}" for name in ("plan", "read", "place")]


def carry_over(apps: Any, schema_editor: Any) -> None:
    """Give unfinished imports a job, and finished ones what it takes to undo them."""

    def rows(model: str) -> Any:
        return apps.get_model(model).objects.using(schema_editor.connection.alias)

    items = rows("datasets.ImportItem")
    items.exclude(draft="").update(draft="")  # A pending photo's thumbnail is made again.
    items.filter(role="photo", state="imported").update(changes={"made": True})
    items.filter(role="mask", state__in=["imported", "unchanged"]).exclude(intake__method="").update(
        replicate=models.F("group")
    )
    masks = list(items.filter(role="mask", state="imported", reference__isnull=False).only("reference"))
    for item in masks:
        item.changes = {"references": [item.reference_id]}
    items.bulk_update(masks, ["changes"], batch_size=500)
    for group in set(items.filter(topic="labels").values_list("group", flat=True)):
        items.filter(topic="labels", group=group).update(options=group.split(","))

    for intake in rows("datasets.Import"):
        # A table that waits for more cases has been applied to those that are there.
        if waiting := items.filter(intake=intake, role="table").exclude(strays=[]):
            waiting.update(
                changes={
                    "used": list(rows("datasets.Case").filter(dataset=intake.dataset_id).values_list("pk", flat=True))
                }
            )
        if intake.method and intake.version:
            made = rows("evaluation.Configuration").filter(
                dataset=intake.dataset_id, name=intake.method, version=str(intake.version)
            )
            repeated = intake.digest and not items.filter(intake=intake, state="imported").exists()
            intake.configuration_ids = [] if repeated else list(made.values_list("pk", flat=True))
            intake.version = intake.version if intake.digest else 0
        if intake.stage in ("reading", "naming", "pairing"):
            intake.stage = "reading" if intake.stage == "reading" else "done"
            intake.job = rows("jobs.Job").create(
                steps=STEPS,
                args={"intake": intake.pk},
                dataset_id=intake.dataset_id,
                lock=f"import {intake.dataset_id}",
                host=intake.host if intake.stage == "reading" else "",
                state="failed" if intake.stopped else "running",
                problem=intake.problem if intake.stopped else "",
            )
            if not intake.stopped:
                rows("jobs.Lane").create(job=intake.job)
        intake.save()


class Migration(migrations.Migration):
    dependencies = [("datasets", "0006_import_plans"), ("evaluation", "0001_initial")]

    operations = [migrations.RunPython(carry_over)]

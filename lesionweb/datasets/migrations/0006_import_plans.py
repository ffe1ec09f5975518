import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0005_independent_opinions"),
        ("jobs", "0002_job_lane"),
    ]

    operations = [
        migrations.RenameField("importitem", "thumbnail", "draft"),
        migrations.AddField(
            model_name="import",
            name="configuration_ids",
            field=models.JSONField(blank=True, default=list, help_text="Those that it made for predictions."),
        ),
        migrations.AddField(
            model_name="import",
            name="job",
            field=models.ForeignKey(
                blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
            ),
        ),
        migrations.AddField(
            model_name="importitem",
            name="area",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="importitem",
            name="changes",
            field=models.JSONField(blank=True, default=dict, help_text="What it added or altered, for undoing that."),
        ),
        migrations.AddField(
            model_name="importitem",
            name="declared",
            field=models.JSONField(
                blank=True, default=dict, help_text="What an annotation file or the user says it is."
            ),
        ),
        migrations.AddField(
            model_name="importitem",
            name="name",
            field=models.TextField(blank=True, help_text="Of a photo's case, if the photo is new."),
        ),
        migrations.AddField(
            model_name="importitem",
            name="options",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="importitem",
            name="photo",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="datasets.importitem",
            ),
        ),
        migrations.AddField(
            model_name="importitem",
            name="replicate",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="importitem",
            name="rule",
            field=models.TextField(blank=True, help_text="The naming rule that paired it."),
        ),
        migrations.AddField(
            model_name="importitem",
            name="series",
            field=models.TextField(blank=True, help_text="The set of masks that it belongs to."),
        ),
        migrations.AddField(
            model_name="importitem",
            name="step",
            field=models.PositiveSmallIntegerField(choices=[(0, "Plan"), (1, "Read"), (2, "Place")], default=0),
        ),
        migrations.AddField(
            model_name="importitem",
            name="traits",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="importitem",
            name="tries",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="importitem",
            name="worker",
            field=models.ForeignKey(
                blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.worker"
            ),
        ),
        migrations.AlterField(
            model_name="import",
            name="answers",
            field=models.JSONField(blank=True, default=dict, help_text="Those given beforehand, for every file."),
        ),
        migrations.AlterField(
            model_name="import",
            name="stage",
            field=models.CharField(
                choices=[("uploading", "Uploading"), ("reading", "Reading"), ("done", "Done"), ("undone", "Undone")],
                db_index=True,
                default="uploading",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="import",
            name="version",
            field=models.PositiveIntegerField(default=0, help_text="Of its predictions, once they can be used."),
        ),
        migrations.AlterField(
            model_name="importitem",
            name="draft",
            field=models.FileField(
                blank=True, db_index=True, help_text="A decoded mask, until its set has been judged.", upload_to=""
            ),
        ),
        migrations.AlterField(
            model_name="importitem",
            name="group",
            field=models.CharField(blank=True, help_text="The files that it is asked about with.", max_length=200),
        ),
        migrations.AlterField(
            model_name="importitem",
            name="role",
            field=models.CharField(
                blank=True,
                choices=[
                    ("photo", "Photo"),
                    ("mask", "Mask"),
                    ("table", "Table"),
                    ("case", "An exported case, with all its files"),
                ],
                help_text="Empty if it was not read.",
                max_length=5,
            ),
        ),
        migrations.AlterField(
            model_name="importitem",
            name="sha256",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AlterField(
            model_name="importitem",
            name="state",
            field=models.CharField(
                choices=[
                    ("pending", "not yet placed"),
                    ("imported", "imported"),
                    ("unchanged", "already there"),
                    ("waiting", "waiting for its photo"),
                    ("asking", "waiting for an answer"),
                    ("refused", "could not be used"),
                    ("passed", "passed over"),
                    ("undone", "undone"),
                ],
                default="pending",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="importitem",
            name="topic",
            field=models.CharField(blank=True, max_length=20),
        ),
        migrations.AddIndex(
            model_name="importitem",
            index=models.Index(fields=["state", "step", "id"], name="import_items_by_step"),
        ),
    ]

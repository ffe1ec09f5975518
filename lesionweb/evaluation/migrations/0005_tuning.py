import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0005_independent_opinions"),
        ("evaluation", "0004_model_file"),
        ("jobs", "0002_job_lane"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="configuration",
            name="revision",
            field=models.PositiveIntegerField(
                default=1, help_text="Which of the settings saved under this name it is."
            ),
        ),
        migrations.CreateModel(
            name="Tuning",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("method", models.CharField(max_length=100)),
                ("name", models.CharField(help_text="What the result is saved as.", max_length=100)),
                ("selection", models.TextField(blank=True, help_text="The filter of cases, as a URL's query.")),
                ("start", models.JSONField(blank=True, default=dict)),
                ("trials", models.PositiveIntegerField()),
                ("seed", models.BigIntegerField(default=0)),
                (
                    "corrections",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="How many corrections there were, if the review queue began it. It is then only an offer.",
                    ),
                ),
                ("params", models.JSONField(blank=True, help_text="Null until it has finished.", null=True)),
                ("fitted_on", models.JSONField(blank=True, default=list)),
                ("case_count", models.PositiveIntegerField(default=0)),
                ("damaged_count", models.PositiveIntegerField(default=0)),
                (
                    "jaccard",
                    models.FloatField(
                        blank=True, help_text="Cross-validated if there is a gain, else in sample.", null=True
                    ),
                ),
                ("gain", models.FloatField(blank=True, null=True)),
                ("gain_low", models.FloatField(blank=True, null=True)),
                ("gain_high", models.FloatField(blank=True, null=True)),
                (
                    "adopted",
                    models.BooleanField(
                        blank=True, help_text="Whether the queue starts from it; null if unasked.", null=True
                    ),
                ),
                (
                    "configuration",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="evaluation.configuration",
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tunings", to="datasets.dataset"
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
            ],
        ),
    ]

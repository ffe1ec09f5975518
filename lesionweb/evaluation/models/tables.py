"""What is worked out from other rows and files, and stored so that it is worked out once."""

from django.db import models
from django.db.models import Q

from lesionweb.datasets.models import Reference
from lesionweb.evaluation.models.predictions import Prediction
from lesionweb.evaluation.models.runs import Run


class ScoreColumn(models.Model):
    """One column of an ended run's table of scores. A page reads only those that it needs."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="columns", db_index=False)
    version = models.CharField(max_length=100, help_text="The table's layout, and how many cases it holds.")
    name = models.TextField()
    content = models.BinaryField(help_text="An array in NumPy's format, or JSON.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "version", "name"], name="column_once_per_table")]

    def __str__(self) -> str:
        return f"{self.name} of run {self.run_id}"


class Measurement(models.Model):
    """The size, shape and colour of one mask's lesion, with lengths in the photo's pixels."""

    reference = models.ForeignKey(
        Reference, null=True, blank=True, on_delete=models.CASCADE, related_name="+", db_index=False
    )
    prediction = models.ForeignKey(
        Prediction, null=True, blank=True, on_delete=models.CASCADE, related_name="+", db_index=False
    )
    version = models.CharField(max_length=20)
    values = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["reference", "version"], name="reference_measured_once"),
            models.UniqueConstraint(fields=["prediction", "version"], name="prediction_measured_once"),
            models.CheckConstraint(
                condition=Q(reference=None, prediction__isnull=False) | Q(reference__isnull=False, prediction=None),
                name="measures_one_mask",
            ),
        ]

    def __str__(self) -> str:
        return f"measurement {self.pk}"

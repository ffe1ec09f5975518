from django.db import models
from django.db.models import Q

from lesionweb.datasets.models import Case, Dataset, Reference
from lesionweb.datasets.models.masks import StoredMask, WriteOnce
from lesionweb.evaluation.models.model_files import OfMethod


class Configuration(OfMethod, WriteOnce):
    """A method at one version with one set of parameters, or one set of uploaded predictions."""

    name = models.TextField(help_text="What commands and CSV files call it: a method's key, or a user's name for it.")
    label = models.TextField(help_text="What pages and reports call it.")
    dataset = models.ForeignKey(
        Dataset,
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="configurations",
        help_text="Where a user named it. Members of that dataset may choose it.",
    )
    method = models.CharField(max_length=100, blank=True, help_text="Empty for uploaded predictions.")
    version = models.CharField(max_length=100, help_text="The code's version, the weights' hash, or which upload.")
    revision = models.PositiveIntegerField(default=1, help_text="Which of the settings saved under this name it is.")
    replicate = models.CharField(max_length=200, blank=True, help_text="Tells apart the seeds of one upload.")
    params = models.JSONField(default=dict, blank=True)
    fitted_on = models.JSONField(default=list, blank=True, help_text="Names or photo hashes of its training cases.")
    fingerprint = models.CharField(max_length=64, unique=True, help_text="Equal configurations share one row.")
    ready = models.BooleanField(default=True, help_text="False while its uploaded predictions are being stored.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.label} ({self.replicate})" if self.replicate else self.label

    @property
    def uploaded(self) -> bool:
        return not self.method

    @property
    def address(self) -> str:
        """What `resolve` finds these very settings by, whatever is saved under their name later."""
        return f"{self.name}@{self.revision}" if self.method and self.dataset_id else self.name


class Prediction(StoredMask, WriteOnce):
    """One configuration's mask for one case. An area of 0 means that it found no lesion."""

    configuration = models.ForeignKey(Configuration, on_delete=models.CASCADE, related_name="predictions")
    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="predictions")
    seconds = models.FloatField(null=True, blank=True)
    confidence = models.FloatField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["configuration", "case"], name="predicted_once")]

    def __str__(self) -> str:
        return f"prediction {self.pk}"


class Score(WriteOnce):
    """Every metric for one prediction against one reference. Without a prediction, it is an empty mask's score."""

    prediction = models.ForeignKey(Prediction, null=True, blank=True, on_delete=models.CASCADE, related_name="scores")
    reference = models.ForeignKey(Reference, on_delete=models.CASCADE, related_name="scores")
    metrics_version = models.CharField(max_length=20)
    values = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["prediction", "reference", "metrics_version"], name="scored_once"),
            models.UniqueConstraint(
                fields=["reference", "metrics_version"], condition=Q(prediction=None), name="failure_scored_once"
            ),
        ]

    def __str__(self) -> str:
        return f"score {self.pk}"

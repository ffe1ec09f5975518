from django.db import models

from lesionweb.datasets.models import Case, Dataset


class Audit(models.Model):
    """When a dataset was last audited."""

    dataset = models.OneToOneField(Dataset, on_delete=models.CASCADE, related_name="audit")
    job = models.ForeignKey("jobs.Job", null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    ended_at = models.DateTimeField(null=True, blank=True)
    digest = models.CharField(max_length=64, blank=True, help_text="Of the photos, splits and ids that it saw.")

    def __str__(self) -> str:
        return f"audit of dataset {self.dataset_id}"


class Finding(models.Model):
    """One thing that is wrong with a case, or with a pair of cases."""

    class Kind(models.TextChoices):
        COPY_ACROSS_SPLITS = "copy across splits"
        COPY_ACROSS_DATASETS = "copy across datasets"
        PATIENT = "patient in two splits"
        LESION = "lesion in two splits"
        COPY = "copy"
        EMPTY = "empty reference"
        FULL = "full reference"
        FRAGMENTED = "fragmented reference"
        DAMAGED = "damaged file"

    LEAKS = (Kind.COPY_ACROSS_SPLITS, Kind.PATIENT, Kind.LESION)

    kind = models.CharField(max_length=30, choices=Kind)
    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="findings")
    other = models.ForeignKey(Case, null=True, blank=True, on_delete=models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return self.kind

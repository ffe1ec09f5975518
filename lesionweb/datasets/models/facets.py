from django.db import models

from lesionweb.datasets.models.datasets import Dataset


class FacetCounts(models.Model):
    """What a dataset's menus offer, so that no page has to read every case."""

    dataset = models.OneToOneField(Dataset, on_delete=models.CASCADE, related_name="+")
    state = models.CharField(max_length=100, help_text="Totals of the cases that were counted.")
    counts = models.JSONField(help_text="A list of attributes with their values, as PostgreSQL reorders an object.")

    def __str__(self) -> str:
        return f"facets of dataset {self.dataset_id}"

from django.db import models
from django.utils import timezone

from lesionweb.datasets.models import Dataset
from lesionweb.jobs.models import Claimable


class Deletion(Claimable):
    """A dataset that is being deleted. The row goes with the last of it."""

    dataset = models.OneToOneField(Dataset, on_delete=models.CASCADE, related_name="deletion")

    def __str__(self) -> str:
        return f"deletion of {self.dataset}"


class Sweep(Claimable):
    """The daily search for stored files that no row refers to. There is one row."""

    due_at = models.DateTimeField(default=timezone.now)
    reached = models.TextField(blank=True, help_text="The last folder that the present pass has finished.")

    def __str__(self) -> str:
        return f"sweep due at {self.due_at}"

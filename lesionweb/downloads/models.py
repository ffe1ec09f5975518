import uuid
from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.urls import reverse

from lesionweb.datasets.models import Dataset, Role
from lesionweb.jobs.models import Job

KEPT = timedelta(days=1)


class Download(models.Model):
    """A file that a job makes for one person. It can be made again, so it is kept for a day and never backed up."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="downloads")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="downloads")
    role = models.PositiveSmallIntegerField(choices=Role, help_text="What its user must still be to fetch it.")
    job = models.OneToOneField(Job, on_delete=models.CASCADE, related_name="+")
    maker = models.TextField(help_text="The dotted path of the function that gives its bytes.")
    args = models.JSONField()
    count = models.PositiveIntegerField(help_text="The items that its maker goes through.")
    filename = models.TextField()
    content_type = models.TextField()
    file = models.FileField(blank=True, db_index=True)
    size = models.PositiveBigIntegerField(default=0)
    skipped = models.JSONField(default=list, help_text="The first cases that were left out, as name and reason.")
    skipped_count = models.PositiveIntegerField(default=0)
    fetched = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.filename

    def get_absolute_url(self) -> str:
        return reverse("downloads:download", args=[self.pk])

    @property
    def expires_at(self) -> datetime | None:
        return self.job.ended_at and self.job.ended_at + KEPT

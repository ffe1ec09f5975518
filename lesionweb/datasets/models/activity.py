from django.conf import settings
from django.db import models

from lesionweb.datasets.models.datasets import Dataset


class Activity(models.Model):
    """Who did what. The names are copied, so that an entry outlives its user and its dataset."""

    at = models.DateTimeField(auto_now_add=True)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    username = models.CharField(max_length=150, blank=True, help_text="Empty for a command run on the server.")
    dataset = models.ForeignKey(Dataset, null=True, blank=True, on_delete=models.SET_NULL, related_name="activity")
    dataset_name = models.CharField(max_length=200, blank=True, help_text="Empty for what concerns accounts.")
    action = models.CharField(max_length=100)
    detail = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "activity"

    def __str__(self) -> str:
        return f"{self.username or 'A command'} {self.action} {self.detail}".strip()

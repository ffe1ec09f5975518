from django.conf import settings
from django.db import models
from django.urls import reverse

from lesionweb.datasets.models import Dataset
from lesionweb.evaluation.models.model_files import OfMethod
from lesionweb.evaluation.models.predictions import Configuration


class Tuning(OfMethod, models.Model):
    """One fit of a method's parameters to a dataset's references: what was asked, and later what was found."""

    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="tunings")
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)
    job = models.ForeignKey("jobs.Job", null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    method = models.CharField(max_length=100)
    name = models.CharField(max_length=100, help_text="What the result is saved as.")
    selection = models.TextField(blank=True, help_text="The filter of cases, as a URL's query.")
    start = models.JSONField(default=dict, blank=True)
    trials = models.PositiveIntegerField()
    seed = models.BigIntegerField(default=0)
    corrections = models.PositiveIntegerField(
        default=0, help_text="How many corrections there were, if the review queue began it. It is then only an offer."
    )

    params = models.JSONField(null=True, blank=True, help_text="Null until it has finished.")
    fitted_on = models.JSONField(default=list, blank=True)
    case_count = models.PositiveIntegerField(default=0)
    damaged_count = models.PositiveIntegerField(default=0)
    jaccard = models.FloatField(null=True, blank=True, help_text="Cross-validated if there is a gain, else in sample.")
    gain = models.FloatField(null=True, blank=True)
    gain_low = models.FloatField(null=True, blank=True)
    gain_high = models.FloatField(null=True, blank=True)
    configuration = models.ForeignKey(Configuration, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    adopted = models.BooleanField(null=True, blank=True, help_text="Whether the queue starts from it; null if unasked.")

    def __str__(self) -> str:
        return f"tuning of {self.method} as {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("evaluation:tuning", args=[self.pk])

    @property
    def improved(self) -> bool:
        return self.params is not None and self.params != self.start

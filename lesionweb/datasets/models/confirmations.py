from django.conf import settings
from django.db import models

from lesionweb.datasets.models.cases import Reference


class Confirmation(models.Model):
    """Someone looked at a reference and kept it. That is no new revision, so no run goes out of date."""

    reference = models.OneToOneField(Reference, on_delete=models.CASCADE, related_name="confirmation")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"confirmation of reference {self.reference_id}"

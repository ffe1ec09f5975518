import secrets

from django.conf import settings
from django.core.validators import MinValueValidator
from django.db import models
from django.urls import reverse


class Role(models.IntegerChoices):
    """Each role may do all that the lower ones may."""

    BLIND_RATER = 0, "blind rater"
    VIEWER = 1, "viewer"
    EDITOR = 2, "editor"
    OWNER = 3, "owner"


class Dataset(models.Model):
    # Not unique: a refusal would tell someone that a dataset exists which they may not see.
    name = models.CharField(max_length=200)
    source = models.CharField(max_length=500, blank=True, help_text="Where the photos come from, for credit.")
    licence = models.CharField(max_length=200, blank=True)
    mm_per_pixel = models.FloatField(
        "millimetres per pixel",
        null=True,
        blank=True,
        validators=[MinValueValidator(1e-6)],
        help_text="The scale of every photo that has none of its own. Without it, measurements are in pixels.",
    )
    synthetic = models.BooleanField(default=False)
    private_attributes = models.JSONField(
        default=dict, editable=False, help_text="An owner's choices, by attribute. The others go by their names."
    )
    pseudonym_key = models.CharField(max_length=64, default=secrets.token_hex, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("review:cases", args=[self.pk])


class Membership(models.Model):
    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "user"], name="one_role_per_dataset")]

    def __str__(self) -> str:
        return f"{self.user}, {self.get_role_display()} of {self.dataset}"

import uuid

from django.conf import settings
from django.db import models

from lesionweb.datasets.models.datasets import Dataset
from lesionweb.datasets.models.masks import StoredMask, WriteOnce
from lesionweb.storage.files import read_stored


class Case(models.Model):
    """One photo. Its bytes are never altered; its width and height are those of the upright picture."""

    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="cases")
    name = models.CharField(max_length=500)
    # All that a blind rater knows the case by. Its name and its number both follow the folders that it came in.
    blind_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    photo = models.FileField(db_index=True)
    thumbnail = models.FileField(db_index=True)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    sha256 = models.CharField(max_length=64, db_index=True)
    attributes = models.JSONField(default=dict, blank=True, help_text='Texts by name, such as {"split": "test"}.')
    mm_per_pixel = models.FloatField("millimetres per pixel", null=True, blank=True)
    notes = models.TextField(blank=True)
    reference = models.ForeignKey(
        "Reference", null=True, blank=True, on_delete=models.SET_NULL, related_name="+", help_text="The one in force."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="case_names_are_unique")]
        indexes = [
            models.Index(fields=["dataset", "blind_id"], name="cases_in_blind_order"),
            models.Index(fields=["dataset", "reference"], name="cases_by_reference"),
            models.Index(fields=["dataset", "sha256"], name="cases_by_hash"),
        ]

    def __str__(self) -> str:
        return self.name

    def read_photo(self) -> bytes:
        return read_stored(self.photo, self.sha256)

    @property
    def blind_name(self) -> str:
        return f"Case {self.blind_id.hex[:8].upper()}"


class Tag(models.Model):
    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="tags")
    text = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "text"], name="tags_are_unique")]

    def __str__(self) -> str:
        return self.text


class Reference(StoredMask, WriteOnce):
    """A ground-truth mask at its own size. A correction is a new row."""

    class Origin(models.TextChoices):
        IMPORTED = "imported"
        DRAWN = "drawn"
        REDRAWN = "redrawn"  # From nothing, but with other outlines in view, so it is no independent opinion.
        EDITED = "edited"
        ACCEPTED = "accepted"
        RESTORED = "restored"
        MAJORITY = "majority"

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="references")
    rater = models.CharField(max_length=200, blank=True, help_text="Whose opinion it is; empty for the dataset's own.")
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    parent = models.ForeignKey("self", null=True, blank=True, on_delete=models.CASCADE, related_name="+")
    origin = models.CharField(max_length=10, choices=Origin)
    derived_from = models.CharField(
        max_length=200, blank=True, help_text="The method whose output it began as, and which it therefore flatters."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.origin} reference {self.pk}"

from django.conf import settings
from django.db import models
from django.urls import reverse

from lesionweb.datasets.models.cases import Case, Reference
from lesionweb.datasets.models.datasets import Dataset
from lesionweb.jobs.models import Claimable


class Import(Claimable):
    """Files that arrived together, and the state of the job that takes them in."""

    class Stage(models.TextChoices):
        UPLOADING = "uploading", "Uploading"
        READING = "reading", "Reading files"
        NAMING = "naming", "Making cases"
        PAIRING = "pairing", "Pairing"
        DONE = "done", "Done"

    WORKING = (Stage.READING, Stage.NAMING, Stage.PAIRING)

    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="imports")
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    title = models.CharField(max_length=200, blank=True)
    key = models.CharField(max_length=100, blank=True, help_text="By which a browser finds an unfinished upload again.")
    paths = models.JSONField(default=list, blank=True, help_text="What a command was given, in place of an upload.")
    host = models.TextField(blank=True, help_text="The machine that has those paths.")
    answers = models.JSONField(default=dict, blank=True, help_text="Those given beforehand, for every mask.")
    method = models.CharField(max_length=100, blank=True, help_text="The name of its predictions, if it brings those.")
    version = models.PositiveIntegerField(default=0, help_text="Which upload under that name it is.")
    digest = models.CharField(max_length=64, blank=True, help_text="Of its predictions, once they can be used.")
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.UPLOADING, db_index=True)
    problem = models.TextField(blank=True, help_text="Why it is held up, or why it stopped.")
    stopped = models.BooleanField(default=False)
    total_count = models.PositiveIntegerField(default=0, help_text="Its files, once they are listed.")
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True, blank=True, help_text="When its present stage began.")
    served_at = models.DateTimeField(null=True, blank=True, help_text="When a worker last gave it a turn.")

    def __str__(self) -> str:
        return self.title or f"Import {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("importing:report", args=[self.pk])

    @property
    def working(self) -> bool:
        return self.stage in self.WORKING and not self.stopped


class Part(models.Model):
    """A stretch of an uploaded file. Small files that came in one request share one stored file."""

    intake = models.ForeignKey(Import, on_delete=models.CASCADE, related_name="parts", db_index=False)
    path = models.CharField(max_length=600)
    size = models.PositiveBigIntegerField(help_text="Of the whole uploaded file.")
    offset = models.PositiveBigIntegerField()
    length = models.PositiveIntegerField()
    file = models.FileField(db_index=True)
    start = models.PositiveIntegerField(help_text="Where in the stored file it lies.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["intake", "path", "offset"], name="each_part_arrives_once")]

    def __str__(self) -> str:
        return f"{self.path} from byte {self.offset}"


class ImportItem(models.Model):
    """One file that arrived, and what became of it."""

    class Role(models.TextChoices):
        PHOTO = "photo"
        MASK = "mask"
        TABLE = "table"

    class State(models.TextChoices):
        PENDING = "pending", "not yet placed"
        IMPORTED = "imported", "imported"
        UNCHANGED = "unchanged", "already there"
        WAITING = "waiting", "waiting for its photo"
        ASKING = "asking", "waiting for an answer"
        REFUSED = "refused", "could not be used"
        PASSED = "passed", "passed over"

    intake = models.ForeignKey(Import, on_delete=models.CASCADE, related_name="items", db_index=False)
    path = models.TextField()
    sha256 = models.CharField(max_length=64, blank=True, db_index=True)
    role = models.CharField(max_length=5, choices=Role, blank=True, help_text="Empty if it was not read.")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    reason = models.TextField(blank=True)
    file = models.FileField(blank=True, db_index=True, help_text="Its bytes, until it is placed.")
    thumbnail = models.FileField(blank=True, db_index=True)
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)
    orientation = models.PositiveSmallIntegerField(default=1, help_text="A photo's EXIF code.")
    inverted = models.BooleanField(default=False, help_text="Whether a mask looks so.")
    topic = models.CharField(max_length=20, blank=True, help_text="Of its open question.")
    group = models.CharField(max_length=200, blank=True, help_text="The set that it is asked about with, or its seed.")
    answers = models.JSONField(default=dict, blank=True)
    strays = models.JSONField(default=list, blank=True, help_text="A table's unused rows, as line, name and reason.")
    outline = models.JSONField(default=list, blank=True)
    case = models.ForeignKey(Case, null=True, blank=True, on_delete=models.CASCADE, related_name="import_items")
    reference = models.ForeignKey(Reference, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["intake", "state", "role", "id"], name="import_items_by_state")]

    def __str__(self) -> str:
        return self.path

    @property
    def file_name(self) -> str:
        return self.path.rpartition("/")[2]

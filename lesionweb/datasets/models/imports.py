from django.conf import settings
from django.db import models
from django.urls import reverse

from lesionweb.datasets.models.cases import Case, Reference
from lesionweb.datasets.models.datasets import Dataset
from lesionweb.jobs.models import Claimable, Job

NOT_AS_NAMED = "It does not look as it is named, and was left out."


class Import(models.Model):
    """Files that arrived together. `lesionweb.importing` takes them in."""

    class Stage(models.TextChoices):
        UPLOADING = "uploading"
        READING = "reading"
        DONE = "done"
        UNDONE = "undone"

    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="imports")
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    title = models.CharField(max_length=200, blank=True)
    key = models.CharField(max_length=100, blank=True, help_text="By which a browser finds an unfinished upload again.")
    paths = models.JSONField(default=list, blank=True, help_text="What a command was given, in place of an upload.")
    host = models.TextField(blank=True, help_text="The machine that has those paths.")
    answers = models.JSONField(default=dict, blank=True, help_text="Those given beforehand, for every file.")
    method = models.CharField(max_length=100, blank=True, help_text="The name of its predictions, if it brings those.")
    version = models.PositiveIntegerField(default=0, help_text="Of its predictions, once they can be used.")
    configuration_ids = models.JSONField(default=list, blank=True, help_text="Those that it made for predictions.")
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.UPLOADING, db_index=True)
    job = models.ForeignKey(Job, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    total_count = models.PositiveIntegerField(default=0, help_text="Its files, once they are listed.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.title or f"Import {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("importing:report", args=[self.pk])

    @property
    def working(self) -> bool:
        return bool(self.job and self.job.running)

    @property
    def stopped(self) -> bool:
        if self.job:
            return self.job.state in (Job.State.FAILED, Job.State.CANCELLED)
        return self.stage == self.Stage.READING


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


class ImportItem(Claimable):
    """One file that arrived, and what became of it."""

    class Role(models.TextChoices):
        PHOTO = "photo"
        MASK = "mask"
        TABLE = "table"
        CASE = "case", "An exported case, with all its files"

    class Step(models.IntegerChoices):
        """What a pending item needs next."""

        PLAN = 0
        READ = 1
        PLACE = 2

    class State(models.TextChoices):
        PENDING = "pending", "not yet placed"
        IMPORTED = "imported", "imported"
        UNCHANGED = "unchanged", "already there"
        WAITING = "waiting", "waiting for its photo"
        ASKING = "asking", "waiting for an answer"
        REFUSED = "refused", "could not be used"
        PASSED = "passed", "passed over"
        UNDONE = "undone", "undone"

    intake = models.ForeignKey(Import, on_delete=models.CASCADE, related_name="items", db_index=False)
    path = models.TextField()
    sha256 = models.CharField(max_length=64, blank=True)
    role = models.CharField(max_length=5, choices=Role, blank=True, help_text="Empty if it was not read.")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    reason = models.TextField(blank=True)
    file = models.FileField(blank=True, db_index=True, help_text="Its bytes, until it is placed.")
    step = models.PositiveSmallIntegerField(choices=Step, default=Step.PLAN)
    answers = models.JSONField(default=dict, blank=True)
    declared = models.JSONField(default=dict, blank=True, help_text="What an annotation file or the user says it is.")

    # The plan for it.
    name = models.TextField(blank=True, help_text="Of a photo's case, if the photo is new.")
    photo = models.ForeignKey("self", null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    rule = models.TextField(blank=True, help_text="The naming rule that paired it.")
    series = models.TextField(blank=True, help_text="The set of masks that it belongs to.")
    replicate = models.TextField(blank=True)

    # What decoding it gave.
    orientation = models.PositiveSmallIntegerField(default=1, help_text="A photo's EXIF code.")
    draft = models.FileField(blank=True, db_index=True, help_text="A decoded mask, until its set has been judged.")
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)
    area = models.PositiveIntegerField(default=0)
    outline = models.JSONField(default=list, blank=True)
    traits = models.JSONField(default=dict, blank=True)

    # Its open question.
    topic = models.CharField(max_length=20, blank=True)
    group = models.CharField(max_length=200, blank=True, help_text="The files that it is asked about with.")
    options = models.JSONField(default=list, blank=True)

    # What became of it.
    case = models.ForeignKey(Case, null=True, blank=True, on_delete=models.CASCADE, related_name="import_items")
    reference = models.ForeignKey(Reference, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    strays = models.JSONField(default=list, blank=True, help_text="A table's unused rows, as line, name and reason.")
    changes = models.JSONField(default=dict, blank=True, help_text="What it added or altered, for undoing that.")

    class Meta:
        indexes = [
            models.Index(fields=["intake", "state", "role", "id"], name="import_items_by_state"),
            models.Index(fields=["state", "step", "id"], name="import_items_by_step"),
            models.Index(fields=["intake", "rule"], name="import_items_by_rule"),
            models.Index(
                fields=["intake", "state"], condition=models.Q(reason__gt=""), name="import_items_with_reasons"
            ),
        ]

    def __str__(self) -> str:
        return self.path

    @property
    def file_name(self) -> str:
        return self.path.rpartition("/")[2]

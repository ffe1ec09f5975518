from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.apps import apps
from django.conf import settings
from django.db import models
from django.db.models import F, OuterRef, Q, Subquery
from django.http import QueryDict
from django.urls import reverse

from lesionweb.datasets.cases.privacy import Privacy
from lesionweb.datasets.models import Case, Dataset, Reference
from lesionweb.evaluation.models.predictions import Configuration, Prediction, Score
from lesionweb.jobs.models import Claimable, Job

if TYPE_CHECKING:
    from lesionweb.datasets.cases.filters import CaseFilter

NOT_UPLOADED = "No prediction was uploaded for this case."
"""The error of a result that is missing rather than failed."""


def erase_from_runs(collector: Any, field: Any, run_cases: Any, using: str) -> None:
    """A deleted case takes its runs' stored tables with it. They are made again without it."""
    models.CASCADE(collector, field, run_cases, using)
    columns = apps.get_model("evaluation", "ScoreColumn").objects.using(using)
    collector.collect(columns.filter(run__in={each.run_id for each in run_cases}))


def reference_today(rater: str, case: str = "") -> F | Subquery:
    """An expression for the id of a case's reference: the one in force, or a rater's latest."""
    if not rater:
        return F(f"{case}reference")
    revisions = Reference.objects.filter(case=OuterRef(f"{case}pk"), rater=rater)
    return Subquery(revisions.order_by("-pk").values("pk")[:1])


class Run(models.Model):
    """Some configurations on some cases. Once it has ended, its results never change."""

    class State(models.TextChoices):
        RUNNING = "running"
        FINISHED = "finished"
        CANCELLED = "cancelled"

    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="runs")
    name = models.CharField(max_length=200)
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    selection = models.TextField(blank=True, help_text="The filter that chose its cases, as a URL's query.")
    rater = models.CharField(max_length=200, blank=True, help_text="Whose references; empty for those in force.")
    facets = models.JSONField(default=list, blank=True, help_text="Its cases' attributes and values, for menus.")
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING, db_index=True)
    job = models.ForeignKey(Job, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    case_count = models.PositiveIntegerField(default=0)
    done_count = models.PositiveIntegerField(default=0)
    failed_count = models.PositiveIntegerField(default=0, help_text="Results that are failures.")
    missing_count = models.PositiveIntegerField(default=0, help_text="Results for which nothing was uploaded.")
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("evaluation:run", args=[self.pk])

    @property
    def running(self) -> bool:
        return self.state == self.State.RUNNING

    @property
    def case_filter(self) -> CaseFilter:
        from lesionweb.datasets.cases.filters import CaseFilter

        return CaseFilter.from_query(QueryDict(self.selection))

    @property
    def shown_filter(self) -> str:
        """Everyone who sees a run sees its filter, so the value of a private attribute is not spelt out."""
        private = any(map(Privacy.of(self.dataset).hides, self.case_filter.by_attribute))
        return "a filter on a private attribute" if private else str(self.case_filter)

    @cached_property
    def configurations(self) -> list[Configuration]:
        """In the order chosen, without their long lists of training cases."""
        return list(Configuration.objects.filter(slots__run=self).defer("fitted_on").order_by("slots__position"))

    @cached_property
    def deleted_count(self) -> int:
        """Deleting a case erases it everywhere, so pages say how many a run has lost."""
        return self.case_count - self.cases.count()

    @cached_property
    def changed_count(self) -> int:
        """How many of its cases have another reference today than the one that it pinned."""
        today = self.cases.alias(today=reference_today(self.rater, "case__")).filter(today__isnull=False)
        return today.filter(Q(reference=None) | ~Q(reference=F("today"))).count()

    @property
    def cache_key(self) -> str:
        """Changes whenever the results do."""
        return f"run-{self.pk}-{self.created_at.timestamp()}-{self.done_count}-{self.deleted_count}"

    @property
    def seconds_taken(self) -> float | None:
        return (self.ended_at - self.started_at).total_seconds() if self.started_at and self.ended_at else None


class RunConfiguration(models.Model):
    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="slots")
    configuration = models.ForeignKey(Configuration, on_delete=models.RESTRICT, related_name="slots")
    position = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "configuration"], name="configuration_once_per_run")]

    def __str__(self) -> str:
        return f"{self.configuration} in {self.run}"


class RunCase(Claimable):
    """A case as it was when the run began, and the state of its job."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="cases")
    case = models.ForeignKey(Case, on_delete=erase_from_runs, related_name="run_cases")
    reference = models.ForeignKey(Reference, null=True, blank=True, on_delete=models.RESTRICT, related_name="+")
    attributes = models.JSONField(default=dict, blank=True)
    done = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "case"], name="case_once_per_run")]
        indexes = [models.Index(fields=["run", "tries", "id"], condition=Q(done=False), name="waiting_run_cases")]

    def __str__(self) -> str:
        return f"case {self.case_id} in run {self.run_id}"


class Result(models.Model):
    """One configuration's outcome on one case: a prediction or an error, and a score if there is a reference."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="results", db_index=False)
    run_case = models.ForeignKey(RunCase, on_delete=models.CASCADE, related_name="results", db_index=False)
    configuration = models.ForeignKey(Configuration, on_delete=models.RESTRICT, related_name="+")
    prediction = models.ForeignKey(Prediction, null=True, blank=True, on_delete=models.RESTRICT, related_name="+")
    score = models.ForeignKey(Score, null=True, blank=True, on_delete=models.RESTRICT, related_name="+")
    error = models.TextField(blank=True)
    fitted = models.BooleanField(default=False, help_text="The configuration was trained or tuned on this case.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run_case", "configuration"], name="one_result_per_configuration"),
            models.CheckConstraint(condition=Q(prediction__isnull=False) | ~Q(error=""), name="failures_say_why"),
        ]
        indexes = [models.Index(fields=["run", "configuration"], name="results_by_run")]

    def __str__(self) -> str:
        return f"result {self.pk}"

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from lesionweb.datasets.admin import DeletingAdmin
from lesionweb.evaluation.models import Run
from lesionweb.evaluation.runs.services import cancel_run

FACTS = ["dataset", "state", "case_count", "failed_count", "created_by", "created_at"]


@admin.register(Run)
class RunAdmin(DeletingAdmin):
    list_display = ["name", *FACTS]
    list_filter = ["state", "dataset"]
    list_select_related = ["dataset", "created_by"]
    search_fields = ["name", "dataset__name", "created_by__username"]
    readonly_fields = [*FACTS, "selection", "rater", "ended_at"]  # A run's results never change.
    fields = ["name", *readonly_fields]
    actions = ["cancel"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    @admin.action(description="Cancel selected runs", permissions=["change"])
    def cancel(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        for run in runs:
            cancel_run(run)

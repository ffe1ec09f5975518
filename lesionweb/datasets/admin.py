from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from lesionweb.datasets.activity import record
from lesionweb.datasets.members import set_roles
from lesionweb.datasets.models import Case, Dataset, FacetCounts, Membership, Role
from lesionweb.datasets.services import checked_name
from lesionweb.storage.orphans import delete_with_files


class DeletingAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Deletes stored files along with rows, and does not list the thousands of rows that go with one."""

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        names = [f"{row}, with everything that belongs to it" for row in objs]
        return names, {self.opts.verbose_name_plural: len(names)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Model) -> None:
        self.delete_queryset(request, self.get_queryset(request).filter(pk=obj.pk))

    def delete_queryset(self, request: Any, queryset: QuerySet[Any]) -> None:
        for row in queryset:
            record(request.user, row.dataset, "deleted", f"the {self.opts.verbose_name} {row}")
        delete_with_files(queryset)


class MembershipInline(admin.TabularInline):  # type: ignore[type-arg]
    model = Membership
    autocomplete_fields = ["user"]
    extra = 1


@admin.register(Dataset)
class DatasetAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    actions = None
    list_display = ["name", "case_count", "source", "licence", "synthetic", "created_at"]
    search_fields = ["name", "source"]
    inlines = [MembershipInline]

    def save_model(self, request: Any, obj: Dataset, form: Any, change: bool) -> None:
        if "name" in form.changed_data:
            obj.name = checked_name(obj.name, request.user, obj)
        obj.save()

    def save_formset(self, request: Any, form: Any, formset: Any, change: bool) -> None:
        formset.save(commit=False)
        before = {row.user: Role(row.role) for row in form.instance.memberships.select_related("user")}
        kept = (each.cleaned_data for each in formset if each.cleaned_data and not each.cleaned_data["DELETE"])
        after = {row["user"]: Role(row["role"]) for row in kept}
        shown = {each.initial["user"] for each in formset.initial_forms}
        changed = {user: None for user in before if user.pk in shown and user not in after}
        granted = {user: role for user, role in after.items() if role != before.get(user)}
        set_roles(dataset=form.instance, roles={**changed, **granted}, by=request.user)

    @admin.display(description="cases")
    def case_count(self, dataset: Dataset) -> int:
        return dataset.cases.count()

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        """The site's own page says what will go, logs it, and deletes in the background."""
        if not (dataset := self.get_object(request, object_id)):
            raise Http404
        return redirect("operations:delete_dataset", dataset.pk)


class CaseForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if self.instance.dataset.cases.filter(name=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("Another case of this dataset has that name.")
        return name

    def clean_attributes(self) -> dict[str, str]:
        from segmentation.results.attributes import attribute_key

        attributes = self.cleaned_data["attributes"] or {}
        if not isinstance(attributes, dict) or not all(isinstance(v, str | int | float) for v in attributes.values()):
            raise forms.ValidationError('Give texts by name, such as {"split": "test"}.')
        return {attribute_key(key): str(value) for key, value in attributes.items()}


@admin.register(Case)
class CaseAdmin(DeletingAdmin):
    form = CaseForm
    list_display = ["name", "dataset", "width", "height", "attributes"]
    list_filter = ["dataset"]
    list_select_related = ["dataset"]
    search_fields = ["name", "notes", "dataset__name"]
    fields = ["picture", "dataset", "name", "attributes", "mm_per_pixel", "notes", "width", "height", "sha256"]
    readonly_fields = ["picture", "dataset", "width", "height", "sha256"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False  # Cases come from imports.

    def save_model(self, request: HttpRequest, obj: Case, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        FacetCounts.objects.filter(dataset=obj.dataset_id).delete()

    def picture(self, case: Case) -> str:
        return format_html('<img src="{}" alt="" width="256">', reverse("datasets:thumbnail", args=[case.pk]))

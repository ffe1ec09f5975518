"""Who may see and change what. Every query for a page or a file starts here."""

from operator import attrgetter
from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from lesionweb.accounts.models import User
from lesionweb.datasets.models import Case, Dataset, Membership, Role


def datasets_for(user: User, role: Role = Role.VIEWER) -> QuerySet[Dataset]:
    """Return the datasets in which `user` has at least `role`."""
    if user.is_superuser:
        return Dataset.objects.all()
    return Dataset.objects.filter(memberships__user=user, memberships__role__gte=role)


def role_in(user: User, dataset: Dataset) -> Role | None:
    if user.is_superuser:
        return Role.OWNER
    role = Membership.objects.filter(user=user, dataset=dataset).values_list("role", flat=True).first()
    return None if role is None else Role(role)


def require(user: User, dataset: Dataset, role: Role) -> None:
    """Answer 404 to a non-member, as if there were no such dataset, and 403 to a member below `role`."""
    held = role_in(user, dataset)
    if held is None:
        raise Http404
    if held < role:
        raise PermissionDenied(f"This needs the role of {role.label}; yours is {held.label}.")


def get_dataset(user: User, pk: int, role: Role = Role.VIEWER) -> Dataset:
    dataset = get_object_or_404(Dataset, pk=pk)
    require(user, dataset, role)
    return dataset


def get_row[Row: Model](
    user: User, rows: QuerySet[Row, Any], pk: int, role: Role = Role.VIEWER, via: str = "dataset"
) -> Row:
    """Return a row that belongs to a dataset along the path `via`, if `user` has at least `role` there."""
    row: Row = get_object_or_404(rows.select_related(via), pk=pk)
    require(user, attrgetter(via.replace("__", "."))(row), role)
    return row


def get_case(user: User, pk: int, role: Role = Role.VIEWER) -> Case:
    return get_row(user, Case.objects.all(), pk, role)


def get_blind_case(user: User, blind_id: UUID) -> Case:
    """The one way by which a blind rater reaches a case."""
    case = get_object_or_404(Case.objects.select_related("dataset"), blind_id=blind_id)
    require(user, case.dataset, Role.BLIND_RATER)
    return case

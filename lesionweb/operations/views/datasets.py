"""What owners do: share a dataset, read its log, and delete it."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_dataset, role_in
from lesionweb.datasets.members import add_member, set_roles
from lesionweb.datasets.models import Role
from lesionweb.operations import deleting
from segmentation.errors import InputError

ROLES = {
    Role.BLIND_RATER: "Outlines photos without seeing anyone else's masks.",
    Role.VIEWER: "Sees and downloads everything.",
    Role.EDITOR: "Also imports, corrects references and starts runs.",
    Role.OWNER: "Also shares, renames and deletes the dataset, and reads its log.",
}
SUBMITTED_ROLES = {"none": None} | {role.name.lower(): role for role in Role}


def members(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_dataset(request.user, pk, Role.OWNER)
    rows = dataset.memberships.select_related("user").order_by("-role", "user__username")
    if request.method != "POST":
        return render(request, "operations/members.html", {"dataset": dataset, "members": rows, "roles": ROLES.items()})
    sent = request.POST
    if "username" in sent:
        if (role := _role(sent.get("role"))) is None:
            raise InputError("Choose a role.")
        add_member(dataset=dataset, username=sent.get("username", ""), role=role, by=request.user)
    else:  # Only what was changed on this page, since another owner may have changed the rest.
        changed = (row for row in rows if sent.get(f"role-{row.pk}") != sent.get(f"was-{row.pk}"))
        roles = {row.user: _role(sent.get(f"role-{row.pk}")) for row in changed}
        set_roles(dataset=dataset, roles=roles, by=request.user)
    messages.success(request, "Saved.")
    return redirect(request.path if role_in(request.user, dataset) == Role.OWNER else "/")


def _role(submitted: str | None) -> Role | None:
    if submitted not in SUBMITTED_ROLES:
        raise InputError("Choose a role.")
    return SUBMITTED_ROLES[submitted]


def activity(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_dataset(request.user, pk, Role.OWNER)
    page = Paginator(dataset.activity.order_by("-pk"), 100).get_page(request.GET.get("page"))
    return render(request, "operations/activity.html", {"dataset": dataset, "page": page})


def delete_dataset(request: UserRequest, pk: int) -> HttpResponse:
    dataset, error = get_dataset(request.user, pk, Role.OWNER), None
    if request.method == "POST":
        try:
            done = deleting.delete_dataset(dataset=dataset, typed_name=request.POST.get("name", ""), by=request.user)
            state = "is deleted, with its files" if done else "is being deleted in the background"
            messages.success(request, f"“{dataset}” {state}.")
            return redirect("/")
        except InputError as refusal:
            error = refusal
    context = {
        "dataset": dataset,
        "counts": deleting.what_goes(dataset).items(),
        "error": error,
        "current_tab": "Settings",
    }
    return render(request, "operations/delete.html", context, status=400 if error else 200)

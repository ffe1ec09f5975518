"""What admins do: let people in and out, and watch over the site."""

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from lesionweb.accounts.invitations import invite, password_path
from lesionweb.accounts.models import User, UserRequest
from lesionweb.datasets.activity import record
from lesionweb.datasets.models import Activity
from lesionweb.operations.health import check_health
from segmentation.errors import InputError

CHANGES = {
    "deactivated": {"is_active": False},
    "reactivated": {"is_active": True},
    "promoted": {"is_staff": True, "is_superuser": True},
    "demoted": {"is_staff": False, "is_superuser": False},
}


def people(request: UserRequest) -> HttpResponse:
    _require_admin(request)
    if request.method != "POST":
        return _people_page(request)
    try:
        person = invite(request.POST.get("username", ""))
    except InputError as refusal:
        return _people_page(request, error=refusal)
    record(request.user, None, "invited", person.username)
    return _people_page(request, link_for=person)


@require_POST
def password_link(request: UserRequest, pk: int) -> HttpResponse:
    _require_admin(request)
    person = get_object_or_404(User, pk=pk, is_active=True)
    record(request.user, None, "issued", f"a password link for {person}")
    return _people_page(request, link_for=person)


@require_POST
def change_person(request: UserRequest, pk: int) -> HttpResponse:
    _require_admin(request)
    person, change = get_object_or_404(User, pk=pk), request.POST.get("change", "")
    if change not in CHANGES:
        raise InputError("That is not a change that an account can have.")
    if person == request.user:
        raise InputError("Another admin must do that, so that the site is never left without one.")
    User.objects.filter(pk=pk).update(**CHANGES[change])
    record(request.user, None, change, person.username)
    messages.success(request, f"{person} is {change}.")
    return redirect("operations:people")


def site_activity(request: UserRequest) -> HttpResponse:
    _require_admin(request)
    page = Paginator(Activity.objects.order_by("-pk"), 100).get_page(request.GET.get("page"))
    return render(request, "operations/site_activity.html", {"page": page})


@login_not_required
@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    health = check_health()
    return JsonResponse(health, status=200 if health["status"] == "ok" else 503)


def _require_admin(request: UserRequest) -> None:
    if not request.user.is_superuser:
        raise PermissionDenied("This is for admins.")


@never_cache
def _people_page(request: UserRequest, link_for: User | None = None, error: InputError | None = None) -> HttpResponse:
    context = {
        "people": User.objects.annotate(dataset_count=Count("memberships")).order_by("-is_active", "username"),
        "link_for": link_for,
        "link": link_for and request.build_absolute_uri(password_path(link_for)),
        "error": error,
        "current_tab": "People",
    }
    return render(request, "operations/people.html", context, status=400 if error else 200)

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
from lesionweb.accounts.lock_outs import locked_out
from lesionweb.accounts.models import User, UserRequest
from lesionweb.accounts.shown_once import redirect_with_secret, shows_secret
from lesionweb.datasets.activity import record
from lesionweb.datasets.models import Activity
from lesionweb.operations.health import check_health
from lesionweb.operations.people import change_account


@shows_secret
def people(request: UserRequest, link: str) -> HttpResponse:
    _require_admin(request)
    if request.method == "POST":
        person = invite(request.POST.get("username", ""))
        record(request.user, None, "invited", person.username)
        return _show_link(request, person)
    person_id, _, path = link.partition(":")
    context = {
        "people": User.objects.annotate(dataset_count=Count("memberships")).order_by("-is_active", "username"),
        "locked_out": locked_out(),
        "link_for": link and get_object_or_404(User, pk=person_id),
        "link": link and request.build_absolute_uri(path),
        "current_tab": "People",
    }
    return render(request, "operations/people.html", context)


@require_POST
def password_link(request: UserRequest, pk: int) -> HttpResponse:
    _require_admin(request)
    person = get_object_or_404(User, pk=pk, is_active=True)
    record(request.user, None, "issued", f"a password link for {person}")
    return _show_link(request, person)


@require_POST
def change_person(request: UserRequest, pk: int) -> HttpResponse:
    _require_admin(request)
    person, change = get_object_or_404(User, pk=pk), request.POST.get("change", "")
    change_account(person=person, change=change, by=request.user)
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


def _show_link(request: UserRequest, person: User) -> HttpResponse:
    return redirect_with_secret(request, "operations:people", f"{person.pk}:{password_path(person)}")

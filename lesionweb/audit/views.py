from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from lesionweb.accounts.models import UserRequest
from lesionweb.audit.auditing import start_audit
from lesionweb.audit.findings import counts_of, findings_csv, findings_of
from lesionweb.audit.models import Audit
from lesionweb.datasets.access import datasets_for, get_dataset
from lesionweb.datasets.activity import record
from lesionweb.datasets.models import Role
from lesionweb.web.responses import download

PAGE_SIZE = 24


def findings(request: UserRequest, pk: int) -> HttpResponse:
    dataset, visible = get_dataset(request.user, pk), datasets_for(request.user)
    found = findings_of([dataset], visible)
    shown = found.filter(kind=kind) if (kind := request.GET.get("finding")) else found
    context = {
        "dataset": dataset,
        "audit": Audit.objects.filter(dataset=dataset).select_related("job").first(),
        "others": visible.exclude(pk=pk).order_by("name"),
        "counts": counts_of(found),
        "kind": kind,
        "page": Paginator(shown.prefetch_related("case__reference", "other__reference"), PAGE_SIZE).get_page(
            request.GET.get("page")
        ),
    }
    return render(request, "audit/findings.html", context)


@require_POST
def start(request: UserRequest, pk: int) -> HttpResponse:
    dataset = get_dataset(request.user, pk, Role.EDITOR)
    others = [get_dataset(request.user, int(each)) for each in request.POST.getlist("against") if each.isdecimal()]
    start_audit([dataset, *others])
    return redirect("audit:findings", pk)


def table(request: UserRequest, pk: int) -> HttpResponseBase:
    dataset = get_dataset(request.user, pk)
    record(request.user, dataset, "exported", "the audit's findings")
    rows = findings_csv(findings_of([dataset], datasets_for(request.user)))
    return download(b"".join(rows), f"{dataset} audit.csv", "text/csv")

from django.http import HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import get_row
from lesionweb.jobs.models import Job


def progress(request: UserRequest, pk: int) -> HttpResponse:
    job = get_row(request.user, Job.objects.exclude(dataset=None), pk)
    return render(request, "parts/progress.html", {"job": job}) if job.running else HttpResponseClientRefresh()

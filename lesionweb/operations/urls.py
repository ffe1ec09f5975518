from django.urls import path

from lesionweb.operations.views import datasets, jobs, site

app_name = "operations"
urlpatterns = [
    path("datasets/<int:pk>/members/", datasets.members, name="members"),
    path("datasets/<int:pk>/activity/", datasets.activity, name="activity"),
    path("datasets/<int:pk>/delete/", datasets.delete_dataset, name="delete_dataset"),
    path("jobs/<int:pk>/progress/", jobs.progress, name="job_progress"),
    path("people/", site.people, name="people"),
    path("people/<int:pk>/link/", site.password_link, name="password_link"),
    path("people/<int:pk>/change/", site.change_person, name="change_person"),
    path("activity/", site.site_activity, name="site_activity"),
    path("healthz", site.healthz, name="healthz"),
]

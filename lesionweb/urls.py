from django.contrib import admin
from django.urls import include, path

admin.site.site_header = admin.site.site_title = "lesionweb"

urlpatterns = [
    path("accounts/", include("lesionweb.accounts.urls")),
    path("admin/", admin.site.urls),
    path("api/", include("lesionweb.api.urls")),
    path("", include("lesionweb.datasets.urls")),
    path("", include("lesionweb.importing.urls")),
    path("", include("lesionweb.downloads.urls")),
    path("", include("lesionweb.audit.urls")),
    path("", include("lesionweb.evaluation.urls")),
    path("", include("lesionweb.exports.urls")),
    path("", include("lesionweb.reports.urls")),
    path("", include("lesionweb.review.urls")),
    path("", include("lesionweb.operations.urls")),
]

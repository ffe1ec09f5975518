from django.urls import include, path

from lesionweb.datasets.importing import views

app_name = "importing"
urlpatterns = [
    path("datasets/<int:pk>/import/", views.upload, name="upload"),
    path("imports/<int:pk>/", views.report, name="report"),
    path("imports/<int:pk>/part/", views.part, name="part"),
    path("imports/<int:pk>/start/", views.start, name="start"),
    path("imports/<int:pk>/discard/", views.discard, name="discard"),
    path("imports/<int:pk>/progress/", views.progress, name="progress"),
    path("imports/<int:pk>/report.csv", views.report_file, name="report_file"),
    path("imported-files/<int:pk>/preview.jpg", views.preview, name="preview"),
    path("", include("lesionweb.evaluation.uploads.urls")),
]

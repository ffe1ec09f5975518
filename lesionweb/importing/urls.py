from django.urls import path

from lesionweb.importing import views

app_name = "importing"
urlpatterns = [
    path("datasets/<int:pk>/import/", views.upload, name="upload"),
    path("datasets/<int:pk>/import/begin/", views.begin, name="begin"),
    path("imports/<int:pk>/", views.report, name="report"),
    path("imports/<int:pk>/part/", views.part, name="part"),
    path("imports/<int:pk>/start/", views.start, name="start"),
    path("imports/<int:pk>/discard/", views.discard, name="discard"),
    path("imports/<int:pk>/answer/", views.answer, name="answer"),
    path("imports/<int:pk>/undo/", views.undo, name="undo"),
    path("imports/<int:pk>/report.csv", views.report_file, name="report_file"),
    path("imported-files/<int:pk>/preview.jpg", views.preview, name="preview"),
    path("cases/<int:pk>/replace/", views.change_case, name="change_case"),
    path("cases/<int:pk>/delete/", views.remove_case, name="remove_case"),
]

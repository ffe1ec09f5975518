from django.urls import path

from lesionweb.audit import views

app_name = "audit"
urlpatterns = [
    path("datasets/<int:pk>/audit/", views.findings, name="findings"),
    path("datasets/<int:pk>/audit/start/", views.start, name="start"),
    path("datasets/<int:pk>/audit.csv", views.table, name="table"),
]

from django.urls import path

from lesionweb.downloads import views

app_name = "downloads"
urlpatterns = [
    path("downloads/", views.downloads, name="downloads"),
    path("downloads/<uuid:key>/", views.download, name="download"),
    path("downloads/<uuid:key>/file", views.file, name="file"),
    path("downloads/<uuid:key>/retry/", views.retry, name="retry"),
    path("downloads/<uuid:key>/remove/", views.remove, name="remove"),
]

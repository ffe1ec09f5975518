from django.urls import path

from lesionweb.datasets import views

app_name = "datasets"
urlpatterns = [
    path("", views.home, name="home"),
    path("datasets/new/", views.create, name="create"),
    path("datasets/demo/", views.demo, name="demo"),
    path("datasets/<int:pk>/settings/", views.edit, name="edit"),
    path("cases/<int:pk>/thumbnail.jpg", views.thumbnail, name="thumbnail"),
    path("blind/<uuid:blind_id>/thumbnail.jpg", views.blind_thumbnail, name="blind_thumbnail"),
    path("references/<int:pk>/mask.png", views.reference_mask, name="reference_mask"),
]

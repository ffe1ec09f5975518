from django.urls import path

from lesionweb.exports import views

app_name = "exports"
urlpatterns = [
    path("datasets/<int:pk>/export/", views.export, name="export"),
    path("datasets/<int:pk>/private-attributes/", views.private_attributes, name="private_attributes"),
]

from django.urls import path

from lesionweb.evaluation.uploads import views

urlpatterns = [
    path("datasets/<int:pk>/import/begin/", views.begin, name="begin"),
    path("imports/<int:pk>/answer/", views.answer, name="answer"),
]

from django.urls import path

from lesionweb.review.views import case, lists, pictures

app_name = "review"
urlpatterns = [
    path("datasets/<int:pk>/", lists.cases, name="cases"),
    path("runs/<int:pk>/gallery/", lists.gallery, name="gallery"),
    path("cases/<int:pk>/", case.case, name="case"),
    path("cases/<int:pk>/annotate/", case.annotate, name="annotate"),
    path("cases/<int:pk>/photo.jpg", pictures.photo, name="photo"),
    path("references/<int:pk>/rows.json", pictures.reference_rows, name="reference_rows"),
    path("references/<int:pk>/restore/", case.restore, name="restore"),
    path("predictions/<int:pk>/rows.json", pictures.prediction_rows, name="prediction_rows"),
]

from django.urls import path

from lesionweb.review.views import blind, case, editor, edits, lists, offers, pictures, queues

app_name = "review"
urlpatterns = [
    path("datasets/<int:pk>/", lists.cases, name="cases"),
    path("datasets/<int:pk>/review/", queues.queue, name="queue"),
    path("datasets/<int:pk>/review/offer/", offers.offer, name="offer"),
    path("tunings/<int:pk>/adopt/", offers.adopt, name="adopt"),
    path("datasets/<int:pk>/draw/", blind.drawing, name="drawing"),
    path("runs/<int:pk>/gallery/", lists.gallery, name="gallery"),
    path("cases/<int:pk>/", case.case, name="case"),
    path("cases/<int:pk>/tags/", case.tags, name="tags"),
    path("cases/<int:pk>/accept/", case.accept, name="accept"),
    path("cases/<int:pk>/notes/", case.notes, name="notes"),
    path("cases/<int:pk>/edit/", editor.editor, name="editor"),
    path("cases/<int:pk>/edit/save/", edits.save, name="save"),
    path("cases/<int:pk>/edit/refine/", edits.refine, name="refine"),
    path("cases/<int:pk>/edit/rle.json", pictures.method_rle, name="method_rle"),
    path("cases/<int:pk>/edit/box/", edits.box, name="box"),
    path("cases/<int:pk>/edit/flag/", edits.flag, name="flag"),
    path("cases/<int:pk>/edit/ruler/", edits.ruler, name="ruler"),
    path("blind/<uuid:blind_id>/", blind.draw, name="draw"),
    path("blind/<uuid:blind_id>/save/", blind.save, name="save_blind"),
    path("blind/<uuid:blind_id>/photo.jpg", blind.photo, name="blind_photo"),
    path("cases/<int:pk>/photo.jpg", pictures.photo, name="photo"),
    path("references/<int:pk>/rle.json", pictures.reference_rle, name="reference_rle"),
    path("references/<int:pk>/restore/", case.restore, name="restore"),
    path("predictions/<int:pk>/rle.json", pictures.prediction_rle, name="prediction_rle"),
]

from django.urls import path

from lesionweb.evaluation import stages
from lesionweb.evaluation.outlining import views as outline
from lesionweb.evaluation.own_models import views as models
from lesionweb.evaluation.runs import views as runs
from lesionweb.evaluation.tuning import views as tuning

app_name = "evaluation"
urlpatterns = [
    path("datasets/<int:pk>/runs/", runs.runs, name="runs"),
    path("datasets/<int:pk>/runs/new/", runs.new_run, name="new_run"),
    path("runs/<int:pk>/", runs.run, name="run"),
    path("runs/<int:pk>/cancel/", runs.cancel, name="cancel"),
    path("runs/<int:pk>/rename/", runs.rename, name="rename"),
    path("runs/<int:pk>/repeat/", runs.repeat, name="repeat"),
    path("predictions/<int:pk>/mask.png", runs.prediction_mask, name="prediction_mask"),
    path("cases/<int:pk>/stages/", stages.stages, name="stages"),
    path("cases/<int:pk>/stages/run/", stages.run_settings, name="run_settings"),
    path("outline/", outline.outline, name="outline"),
    path("outline/photo/", outline.outline_photo, name="outline_photo"),
    path("outline/refine/", outline.refine, name="refine"),
    path("datasets/<int:pk>/keep/", outline.keep, name="keep"),
    path("datasets/<int:pk>/tune/", tuning.tune, name="tune"),
    path("tunings/<int:pk>/", tuning.tuning, name="tuning"),
    path("tunings/<int:pk>/cancel/", tuning.cancel, name="cancel_tuning"),
    path("configurations/<int:pk>/settings.json", tuning.settings_file, name="settings_file"),
    path("datasets/<int:pk>/models/", models.models, name="models"),
    path("models/<int:pk>/", models.model, name="model"),
    path("models/<int:pk>/preview/", models.preview, name="model_preview"),
    path("models/<int:pk>/delete/", models.delete, name="delete_model"),
]

from django.urls import path

from lesionweb.reports.views import files, overview, pages

app_name = "reports"
urlpatterns = [
    path("compare/", overview.page, name="overview"),
    path("compare/download/", overview.file, name="overview_file"),
    path("runs/<int:pk>/tables/", pages.tables, name="tables"),
    path("runs/<int:pk>/charts/", pages.charts, name="charts"),
    path("runs/<int:pk>/charts/drawing/", pages.drawing, name="drawing"),
    path("runs/<int:pk>/compare/", pages.compare, name="compare"),
    path("runs/<int:pk>/downloads/", pages.downloads, name="downloads"),
    path("runs/<int:pk>/downloads/report/", files.report, name="report"),
    path("runs/<int:pk>/downloads/chart/", files.chart, name="chart"),
    path("runs/<int:pk>/downloads/figure/", files.figure, name="figure"),
    path("runs/<int:pk>/downloads/submission/", files.submission, name="submission"),
]

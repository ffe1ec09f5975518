"""The pages and downloads that `scale` times."""

PAGES = {
    "gallery": "/runs/{run}/gallery/",
    "gallery, worst first": "/runs/{run}/gallery/?sort=jaccard&order=worst",
    "gallery, filtered": "/runs/{run}/gallery/?where=diagnosis%3Dmelanoma&sort=dice&order=worst",
    "case": "/cases/{case}/?run={run}&sort=jaccard&order=worst",
    "progress": "/jobs/{job}/progress/",
    "tables": "/runs/{run}/tables/",
    "charts": "/runs/{run}/charts/",
    "cumulative chart": "/runs/{run}/charts/drawing/?chart=cumulative",
    "case-by-case chart": "/runs/{run}/charts/drawing/?chart=versus",
    "comparison": "/runs/{run}/compare/",
    "datasets": "/",
    "cases": "/datasets/{dataset}/",
    "new run": "/datasets/{dataset}/runs/new/",
    "import report": "/imports/{intake}/",
    "queue": "/datasets/{dataset}/review/",
    "editor": "/cases/{case}/edit/?run={run}",
    "API: scores": "/api/runs/{run}/scores",
    "API: comparisons": "/api/runs/{run}/comparisons",
}
DOWNLOADS = {
    "chart as PNG": "/runs/{run}/downloads/chart/?format=png",
    "figure of cases": "/runs/{run}/downloads/figure/?format=pdf",
    "summary CSV": "/runs/{run}/downloads/report/?format=summary",
    "per-case CSV, by API": "/api/runs/{run}/report?format=csv",
    "masks": "/runs/{run}/downloads/report/?format=zip",
    "ISIC submission": "/runs/{run}/downloads/submission/?configuration={configuration}",
    "export": "/datasets/{dataset}/export/?download=all",
    "crops": "/datasets/{dataset}/export/?download=all&format=crops",
    "COCO polygons": "/datasets/{dataset}/export/?download=all&format=coco",
    "measurements": "/datasets/{dataset}/export/?download=all&format=measurements",
}

RULES = dict.fromkeys(
    [
        "reports:tables",
        "reports:charts",
        "reports:drawing",
        "reports:compare",
        "reports:downloads",
        "reports:report",
        "reports:chart",
        "reports:figure",
        "reports:submission",
    ],
    ("GET", "viewer"),
) | dict.fromkeys(
    ["reports:overview", "reports:overview_file", "api:compare_runs", "api:download_comparison"], ("GET", "user")
)

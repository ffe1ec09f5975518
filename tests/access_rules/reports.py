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
)

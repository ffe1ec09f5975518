RULES = {
    "review:cases": ("GET", "blind_rater"),
    "review:gallery": ("GET", "viewer"),
    "review:case": ("GET", "viewer"),
    "review:annotate": ("POST", "editor"),
    "review:photo": ("GET", "blind_rater"),
    "review:reference_rows": ("GET", "viewer"),
    "review:restore": ("POST", "editor"),
    "review:prediction_rows": ("GET", "viewer"),
}

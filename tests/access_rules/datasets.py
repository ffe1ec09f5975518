RULES = {
    "datasets:home": ("GET", "user"),
    "datasets:create": ("POST", "user"),
    "datasets:demo": ("POST", "user"),
    "datasets:edit": ("POST", "owner"),
    "datasets:thumbnail": ("GET", "viewer"),
    "datasets:blind_thumbnail": ("GET", "blind_rater"),
    "datasets:reference_mask": ("GET", "viewer"),
}

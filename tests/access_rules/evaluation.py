RULES = {
    "evaluation:runs": ("GET", "viewer"),
    "evaluation:new_run": ("POST", "editor"),
    "evaluation:run": ("GET", "viewer"),
    "evaluation:cancel": ("POST", "editor"),
    "evaluation:repeat": ("POST", "editor"),
    "evaluation:prediction_mask": ("GET", "viewer"),
    "evaluation:stages": ("GET", "viewer"),
    "evaluation:run_settings": ("POST", "editor"),
    "evaluation:lesions": ("GET", "viewer"),
    "evaluation:outline": ("GET", "user"),
    "evaluation:outline_photo": ("POST", "user"),
}

RULES = {
    "operations:members": ("POST", "owner"),
    "operations:activity": ("GET", "owner"),
    "operations:delete_dataset": ("POST", "owner"),
    "operations:job_progress": ("GET", "viewer"),
    "operations:people": ("POST", "admin"),
    "operations:password_link": ("POST", "admin"),
    "operations:change_person": ("POST", "admin"),
    "operations:site_activity": ("GET", "admin"),
    "operations:healthz": ("GET", "anyone"),
}

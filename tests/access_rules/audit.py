RULES = {
    "audit:findings": ("GET", "viewer"),
    "audit:table": ("GET", "viewer"),
    "audit:start": ("POST", "editor"),
}

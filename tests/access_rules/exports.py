RULES = {
    "exports:export": ("GET", "viewer"),
    "exports:private_attributes": ("GET", "owner"),
    "api:download_export": ("GET", "viewer"),
}

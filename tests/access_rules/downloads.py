# A download has a random key, and is for its own user alone: tests/downloads/test_downloads.py.
RULES = {
    "downloads:downloads": ("GET", "user"),
    "downloads:download": ("GET", "link"),
    "downloads:file": ("GET", "link"),
    "downloads:retry": ("POST", "link"),
    "downloads:remove": ("POST", "link"),
}

"""A pytest plug-in that keeps the tests whose outcome can differ on PostgreSQL, to run them there too.

That is where locks, JSON lookups, letter case, ordering, null characters or raw SQL are at work.
"""

FOLDERS = ("jobs", "datasets", "operations", "downloads", "audit", "accounts", "api")
FILES = (
    "evaluation/test_runs.py",
    *(f"review/test_{name}.py" for name in ("saving", "gallery", "queue")),
    # The importer's other tests are of reading files. `make soak` runs those on PostgreSQL too.
    *(f"imports/test_{name}.py" for name in ("any_order", "undoing", "recovery", "pages")),
)


def pytest_collection_modifyitems(config, items):
    def can_differ(item):
        in_process = item.get_closest_marker("django_db") or "django_db_setup" in item.fixturenames
        chosen = item.nodeid.removeprefix("tests/").startswith((*FOLDERS, *FILES))
        return chosen and in_process and "browser" not in item.fixturenames

    config.hook.pytest_deselected(items=[item for item in items if not can_differ(item)])
    items[:] = filter(can_differ, items)

"""A pytest plug-in that keeps only the tests that use Django's test database, to run them again on PostgreSQL."""


def pytest_collection_modifyitems(config, items):
    kept = [item for item in items if item.get_closest_marker("django_db") or "django_db_setup" in item.fixturenames]
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = kept

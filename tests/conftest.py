import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import settings

from tests.installation import Installation

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

REPOSITORY = Path(__file__).parent.parent
QUIET_CHROMIUM = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

# Playwright's synchronous API keeps an event loop in the main thread, where Django would refuse database calls.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("LESIONWEB_NO_SKIPS") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"No test may skip here. {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def real_data():
    """The folder of real ISIC 2017 data, which is not part of the repository."""
    folder = Path(os.environ.get("LESIONWEB_REAL_DATA", REPOSITORY.parent / "shared" / "data"))
    if not (folder / "isic2017").is_dir():
        pytest.skip("no ISIC 2017 data; set LESIONWEB_REAL_DATA")
    return folder


@pytest.fixture
def owner(db, django_user_model):
    return django_user_model.objects.create_user("owner")


@pytest.fixture
def dataset(owner):
    from lesionweb.datasets.services import create_dataset

    return create_dataset(name="Synthetic", owner=owner, synthetic=True)


@pytest.fixture
def owner_client(client, owner):
    client.force_login(owner)
    return client


@pytest.fixture(scope="session")
def migrated_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("migrated")
    Installation(folder).run("migrate")
    return folder


@pytest.fixture
def installation(tmp_path, migrated_folder):
    """An empty installation, for running commands as a user does."""
    return Installation(shutil.copytree(migrated_folder, tmp_path / "data"))


@pytest.fixture
def site(installation):
    """An empty installation whose server and worker are running."""
    with installation.serving():
        yield installation


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=path, args=QUIET_CHROMIUM)


@contextmanager
def open_tab(browser, **options):
    """A script's error, or anything that the content security policy blocks, fails the test."""
    with browser.new_context(viewport={"width": 1280, "height": 900}, **options) as context:
        context.set_default_timeout(60_000)
        tab, faults = context.new_page(), []
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield tab
    assert not faults


@pytest.fixture
def page(browser):
    with open_tab(browser) as tab:
        yield tab


@pytest.fixture
def admin_tab(browser, live_server, admin_client):
    """An admin's tab on a server in this process: no worker, but far quicker than `site`, and the ORM is at hand."""
    with open_tab(browser, base_url=live_server.url) as tab:
        session = {"name": "sessionid", "value": admin_client.session.session_key, "url": live_server.url}
        tab.context.add_cookies([session])
        yield tab

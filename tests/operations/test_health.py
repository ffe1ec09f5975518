import socket
import stat
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from lesionweb.evaluation.configurations.services import configure
from lesionweb.evaluation.runs.services import start_run
from lesionweb.jobs.claims import beat
from lesionweb.jobs.models import Worker
from tests.factories import add_case, do_all_work
from tests.installation import Installation

pytestmark = pytest.mark.django_db


def test_health_needs_a_living_worker_and_room_for_files(client, settings):
    def health():
        response = client.get("/healthz")
        return response.status_code, *(response.json()[part] for part in ("database", "storage", "workers"))

    assert health() == (503, "ok", "ok", 0)
    beat()
    assert health() == (200, "ok", "ok", 1)
    Worker.objects.update(seen_at=timezone.now() - timedelta(minutes=1))
    settings.RESERVE_BYTES = 2**62
    assert health() == (503, "ok", "full", 0)


def test_health_reports_a_database_that_fails(client):
    def fail(execute, sql, *rest):
        return execute("SELECT * FROM no_such_table", None, *rest[1:])

    with connection.execute_wrapper(fail):
        assert client.get("/healthz").json()["database"] == "failing"


def test_a_run_says_when_no_worker_is_alive_waits_out_a_full_disk_and_then_finishes(owner_client, dataset, settings):
    add_case(dataset, "a")
    run = start_run(dataset=dataset, configurations=[configure("otsu")])
    assert "No worker is running" in owner_client.get(f"/jobs/{run.job_id}/progress/").text
    settings.RESERVE_BYTES = 2**62
    for _ in range(30):  # More often than a case is ever tried.
        do_all_work()
    assert "disk is full" in owner_client.get(f"/jobs/{run.job_id}/progress/").text
    settings.RESERVE_BYTES = 0
    do_all_work()
    run.refresh_from_db()
    assert (run.state, run.failed_count, run.job.problem) == ("finished", 0, "")


def test_a_page_says_that_the_disk_is_full_and_stores_nothing(owner_client, owner, settings):
    settings.RESERVE_BYTES = 2**62
    response = owner_client.post("/datasets/demo/")
    assert (response.status_code, "disk is full" in response.text) == (507, True)
    assert not owner.memberships.exists()


@pytest.mark.parametrize(
    ("public_url", "host", "status"),
    [
        ("", "127.0.0.1:8000", 200),
        ("", "192.0.2.7:8000", 200),
        ("", socket.gethostname(), 200),
        ("", "rebound.example", 400),
        ("http://lab.example", "192.0.2.7", 400),
    ],
)
def test_the_site_answers_only_to_its_own_names(client, settings, public_url, host, status):
    settings.PUBLIC_URL = public_url
    assert client.get("/accounts/login/", headers={"host": host}).status_code == status


def test_pages_allow_nothing_inline_and_nothing_from_elsewhere(client):
    policy = client.get("/accounts/login/")["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert not any(word in policy for word in ("unsafe", "http", "*"))


def test_behind_https_the_deployment_check_is_clean_and_the_folder_and_key_are_private(tmp_path):
    (tmp_path / "data").mkdir(mode=0o755)
    site = Installation(tmp_path / "data", LESIONWEB_URL="https://lesions.example.org")
    del site.environment["DJANGO_ALLOW_ASYNC_UNSAFE"]  # Set for the browser tests.
    assert "no issues" in site.run("check", "--deploy", "--fail-level", "WARNING").stdout
    assert [stat.S_IMODE(path.stat().st_mode) for path in (site.folder, site.folder / "secret_key")] == [0o700, 0o600]

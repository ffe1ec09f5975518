import io
import re
import socket
import zipfile
from contextlib import ExitStack
from datetime import timedelta
from urllib.request import urlopen

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from lesionweb.accounts.tokens import create_token
from lesionweb.datasets.activity import record
from lesionweb.datasets.models import Role
from lesionweb.downloads import job, offering
from lesionweb.downloads.models import Download
from lesionweb.jobs.claims import beat
from lesionweb.jobs.control import start_job
from lesionweb.jobs.models import Job
from tests.factories import add_case, do_all_work, finished_run
from tests.lab import query, until


@pytest.fixture
def run(dataset):
    for seed, name in enumerate("abc"):
        add_case(dataset, name, seed=seed)
    return finished_run(dataset, "otsu")


@pytest.fixture
def masks(run):
    return f"/runs/{run.pk}/downloads/report/?format=zip"


@pytest.fixture
def all_large(monkeypatch):
    monkeypatch.setattr(offering, "SMALL_COUNT", 0)


def unzipped(response):
    content = response.getvalue()
    assert int(response["Content-Length"]) == len(content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def lose_a_mask(run):
    default_storage.delete(run.results.get(run_case__case__name="b").prediction.mask.name)


def test_a_small_download_comes_at_once_and_lists_a_bad_case_beside_the_rest(owner_client, run, masks):
    lose_a_mask(run)
    files = unzipped(response := owner_client.get(masks))
    assert sorted(files) == ["failures.csv", "otsu/a_segmentation.png", "otsu/c_segmentation.png"]
    assert (b"b,otsu,The stored mask is missing." in files["failures.csv"], response["Left-Out"]) == (True, "1")
    files = unzipped(owner_client.get(f"/runs/{run.pk}/downloads/submission/"))
    assert sorted(files) == ["a_segmentation.png", "c_segmentation.png", "left-out.csv"]
    assert not Download.objects.exists()


def test_a_download_that_proves_slow_becomes_a_job(owner_client, masks, monkeypatch):
    monkeypatch.setattr(offering, "TRIAL_SECONDS", -1)
    monkeypatch.setattr(offering, "SMALL_SECONDS", -1)
    assert owner_client.get(masks).url == Download.objects.get().get_absolute_url()


@pytest.mark.django_db(transaction=True)
def test_a_large_download_is_one_job_that_ends_as_the_same_file(owner_client, run, masks, monkeypatch):
    lose_a_mask(run)
    expected = unzipped(owner_client.get(masks))
    monkeypatch.setattr(offering, "SMALL_COUNT", 0)
    monkeypatch.setattr(job, "REPORT_SECONDS", -1)
    page = owner_client.get(masks).url
    assert owner_client.get(masks).url == page
    assert all("<progress" in owner_client.get(url).text for url in (page, "/downloads/"))
    do_all_work()
    download, ready = Download.objects.get(), owner_client.get(page)
    assert (download.job.done, download.job.total) == (3, 3)
    assert all(words in ready.text for words in ("kept until", "1 case could not be used", "mask is missing"))
    assert unzipped(owner_client.get(ready["Refresh"].partition("url=")[2])) == expected
    assert "Refresh" not in owner_client.get(page)


@pytest.mark.django_db(transaction=True)
def test_a_large_download_is_kept_for_a_day(owner_client, masks, monkeypatch):
    monkeypatch.setattr(offering, "SMALL_COUNT", 0)
    owner_client.get(masks)
    do_all_work()
    download = Download.objects.get()
    for hours, kept in (23, True), (25, False):
        Job.objects.update(ended_at=timezone.now() - timedelta(hours=hours))
        start_job(job.remove_expired, dataset=None)
        do_all_work()
        assert (Download.objects.exists(), default_storage.exists(download.file.name)) == (kept, kept)


def test_after_a_change_the_same_request_gets_a_new_file(owner_client, owner, dataset, masks, all_large):
    first = owner_client.get(masks).url
    do_all_work()
    record(owner, dataset, "edited", "a")
    assert owner_client.get(masks).url != first
    assert Download.objects.count() == 1


def test_a_download_is_for_its_own_user_while_they_keep_their_role(client, owner, dataset, masks, all_large):
    editor = type(owner).objects.create_user("editor")
    membership = dataset.memberships.create(user=editor, role=Role.EDITOR)
    client.force_login(editor)
    page = client.get(masks).url
    do_all_work()

    def statuses():
        return {client.get(url).status_code for url in (page, f"{page}file")}

    assert statuses() == {200}
    dataset.memberships.filter(user=editor).update(role=Role.VIEWER)
    assert statuses() == {403}
    membership.delete()
    assert statuses() == {404}
    client.force_login(owner)
    client.post(f"{page}remove/")
    assert (statuses(), Download.objects.count()) == ({404}, 1)


def test_a_full_disk_fails_a_download_which_can_be_tried_again(owner_client, masks, all_large, settings):
    page, settings.RESERVE_BYTES = owner_client.get(masks).url, 2**62
    do_all_work()
    assert "disk has no room for this file" in owner_client.get(page).text
    settings.RESERVE_BYTES = 0
    owner_client.post(f"{page}retry/")
    do_all_work()
    assert len(unzipped(owner_client.get(f"{page}file"))) == 3


def test_a_stored_download_that_was_cut_short_is_never_sent(owner_client, masks, all_large, settings):
    page = owner_client.get(masks).url
    do_all_work()
    (settings.MEDIA_ROOT / Download.objects.get().file.name).write_bytes(b"PK")
    assert "Ask for the download again" in owner_client.get(f"{page}file").text


def test_the_api_answers_with_the_file_or_with_what_holds_it_up(client, owner, run, all_large, monkeypatch):
    def ask():
        token = create_token(user=owner, name="script")
        return client.get(f"/api/runs/{run.pk}/report?format=zip", headers={"authorization": f"Bearer {token}"})

    monkeypatch.setattr("lesionweb.jobs.models.SILENCE", timedelta(days=-1))
    assert ((refusal := ask()).status_code, "No worker is running" in refusal.json()["detail"]) == (503, True)
    monkeypatch.setattr("lesionweb.jobs.models.SILENCE", timedelta(days=1))
    beat()
    monkeypatch.setattr(offering.time, "sleep", lambda seconds: do_all_work())
    assert (len(unzipped(ask())), Download.objects.count()) == (3, 1)


CROWD = 50
PREPARE = """
import uuid
from datetime import timedelta
from django.test import Client
from django.utils import timezone
from lesionweb.accounts.models import User
from lesionweb.accounts.tokens import create_token
from lesionweb.storage.files import store
from lesionweb.datasets.services import create_dataset
from lesionweb.jobs.models import Job, Worker
from tests.factories import add_case, finished_run

user = User.objects.create_user("owner")
add_case(dataset := create_dataset(name="Drawn", owner=user), "a")
finished_run(dataset, "otsu")
common = dict(dataset=dataset, role=1, count=1, content_type="application/zip")
big = user.downloads.create(
    job=Job.objects.create(steps=[], state="finished"), args={}, file=store(bytes(2**25), "downloads", ""), size=2**25,
    **common,
)
# A report that a worker on another machine never finishes.
user.downloads.create(
    job=Job.objects.create(steps=[]), maker="lesionweb.reports.views.files.report_file",
    args={"run": 1, "query": "format=zip", "key": "zip"}, filename="Drawn-run1-masks.zip", **common,
)
Worker.objects.create(id=uuid.uuid4(), host="elsewhere", pid=1, seen_at=timezone.now() + timedelta(days=1))
(client := Client()).force_login(user)
print(big.pk, client.session.session_key, create_token(user=user, name="script"))
"""


def test_fifty_slow_readers_and_fifty_waiting_scripts_leave_the_site_answering(installation):
    key, session, token = installation.python(PREPARE).split()
    with installation.serving(workers=0) as site, ExitStack() as stack:

        def ask(path, header):
            reader = stack.enter_context(socket.socket())
            reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            reader.settimeout(60)
            reader.connect(("127.0.0.1", int(site.url.rpartition(":")[2])))
            reader.sendall(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{header}\r\n\r\n".encode())
            return reader

        for reader in [ask(f"/downloads/{key}/file", f"Cookie: sessionid={session}") for _ in range(CROWD)]:
            assert re.match(rb"HTTP/1.1 200.*Content-Length: 33554432", reader.recv(2000), re.S)
        for _ in range(CROWD):
            ask("/api/runs/1/report?format=zip", f"Authorization: Bearer {token}")
        until(lambda: query(site, "SELECT COUNT(*) FROM datasets_activity WHERE action = 'exported'") == [(CROWD,)], 60)
        assert [urlopen(site.url + path, timeout=60).status for path in ("/healthz", "/accounts/login/")] == [200, 200]
        assert query(site, "SELECT COUNT(*) FROM downloads_download") == [(2,)]

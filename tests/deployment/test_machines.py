import os
import signal
from contextlib import suppress

import pytest
import requests

from tests.deployment.remote import Remote, drawn, started
from tests.deployment.traps import Traps
from tests.installation import Installation
from tests.lab import fill, query, rows_of, stored_files_of, until

CASES = 30


def test_two_workers_that_share_no_folder_give_one_machines_results(tmp_path, new_postgres, s3, bucket):
    (plug_in := tmp_path / "plug-in").mkdir()
    shared = new_postgres() | s3 | {"PYTHONPATH": str(plug_in)}
    site, *machines = (Installation(tmp_path / name, **shared) for name in ("site", "first", "second"))

    def photos():
        return len(list(bucket.objects.filter(Prefix="lesionweb/photos/")))

    # All three start at once on the empty database.
    with (
        started(machines[0], "worker", "--workers", 1),
        started(machines[1], "worker", "--workers", 1),
        site.serving(workers=0),
    ):
        until(lambda: requests.get(f"{site.url}/healthz").json()["workers"] == 2, pause=0.5)
        assert requests.get(f"{site.url}/healthz").json()["status"] == "ok"
        traps = Traps(site, plug_in, at=[0])
        traps.start_run()
        caught = traps.caught()
        until(lambda: query(site, "SELECT 1 FROM evaluation_run WHERE state = 'running' AND done_count > 0"))
        os.killpg(os.getpgid(caught), signal.SIGKILL)
        traps.assert_nothing_is_lost_or_doubled()
        assert not [path for each in (site, *machines) for path in each.folder.iterdir() if path.stat().st_size > 100]

        remote, before = Remote(site), photos()
        remote.wait(remote.upload(dataset := remote.create("Drawn"), drawn(3)[0]))
        assert photos() == before + 3
        site.python(DELETE.format(dataset))
        until(lambda: photos() == before, pause=0.5)


DELETE = """
from lesionweb.datasets.models import Dataset
from lesionweb.operations.deleting import delete_dataset
delete_dataset(dataset=Dataset.objects.get(pk={}), typed_name="Drawn", by=None)
"""


@pytest.mark.soak
def test_a_backup_taken_during_a_run_goes_to_postgres_and_s3_and_back_to_the_same_reports(
    tmp_path, installation, new_postgres, s3
):
    def reports(remote):
        tables = [remote.call("GET", f"{finished}/report?format={kind}").content for kind in ("csv", "summary", "tex")]
        return tables, remote.call("GET", f"{finished}/comparisons").json(), remote.scores(remote.wait(running))

    def back_up_during_run(site, path):
        """The worker is paused until the backup has its rows, or the run would end before the command starts."""
        [(worker,)] = until(lambda: query(site, WORKER_MID_RUN), pause=0.02)
        os.kill(worker, signal.SIGSTOP)
        with started(site, "backup", path) as backup:
            until(lambda: backup.poll() is not None or has_rows(), pause=0.02)
            os.kill(worker, signal.SIGCONT)
            assert backup.wait() == 0

    def has_rows():
        with suppress(FileNotFoundError):
            return any(each.stat().st_size for each in tmp_path.glob("lesionweb-unfinished-*/rows.sqlite3"))

    with installation.serving():
        remote = Remote(installation)
        remote.wait(remote.upload(dataset := remote.create("Drawn"), drawn(CASES)[0]))
        finished = remote.wait(remote.start_run(dataset, "otsu", "threshold"))
        running = remote.start_run(dataset, "otsu", "kmeans", "watershed")
        back_up_during_run(installation, tmp_path / "first")
        expected = reports(remote)

    lab = Installation(tmp_path / "lab", **new_postgres(), **s3)
    lab.run("restore", tmp_path / "first")
    assert query(lab, "SELECT state FROM evaluation_run ORDER BY id") == [("finished",), ("running",)]
    with lab.serving():
        back_up_during_run(lab, tmp_path / "second")
        assert reports(Remote(lab, remote.token)) == expected
        assert Remote(lab, remote.token).create("New") == dataset + 1

    home = Installation(tmp_path / "home")
    home.run("restore", tmp_path / "second")
    assert query(home, "SELECT state FROM evaluation_run ORDER BY id") == [("finished",), ("running",)]
    with home.serving():
        assert reports(Remote(home, remote.token)) == expected


WORKER_MID_RUN = """
SELECT DISTINCT w.pid FROM jobs_worker w JOIN evaluation_runcase c ON c.worker_id = w.id
JOIN evaluation_run r ON r.id = c.run_id WHERE r.state = 'running' AND r.done_count > 0
"""


def test_every_row_and_file_survives_postgres_and_s3(tmp_path, installation, new_postgres, s3):
    fill(installation).run("backup", tmp_path / "first")
    middle, home = Installation(tmp_path / "middle", **new_postgres(), **s3), Installation(tmp_path / "home")
    middle.run("restore", tmp_path / "first")
    middle.run("backup", tmp_path / "second")
    home.run("restore", tmp_path / "second")
    assert rows_of(home) == rows_of(installation)
    assert stored_files_of(home) == stored_files_of(installation)

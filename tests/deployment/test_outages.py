"""The database or the bucket goes away in the middle of a run, and comes back."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import pytest

from tests.deployment.remote import started
from tests.deployment.traps import Traps
from tests.installation import Installation
from tests.lab import query, until


class Cable(ThreadingTCPServer):
    """Passes connections on to one of the tests' own servers, unless it is cut."""

    daemon_threads = True

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), Relay)
        self.port, self.cut, self.refused = urlsplit(url).port, False, 0
        self.url = url.replace(f":{self.port}", f":{self.server_address[1]}")
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Relay(BaseRequestHandler):
    def handle(self):
        self.server.refused += self.server.cut
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.port)) as far:
            other = {far: self.request, self.request: far}
            while True:
                for end in select.select(list(other), [], [])[0]:
                    if self.server.cut or not (data := end.recv(2**16)):
                        return
                    other[end].sendall(data)


@pytest.mark.soak
def test_a_worker_waits_out_the_bucket_and_then_the_database_and_loses_nothing(tmp_path, new_postgres, s3):
    direct = Installation(tmp_path / "data", **new_postgres(), **s3)
    traps = Traps(direct, tmp_path / "plug-in", at=[3, 8])
    traps.start_run()
    with Cable(direct.environment["DATABASE_URL"]) as database, Cable(s3["LESIONWEB_S3_ENDPOINT"]) as bucket:
        cabled = Installation(direct.folder)
        cabled.environment = direct.environment | {"DATABASE_URL": database.url, "LESIONWEB_S3_ENDPOINT": bucket.url}
        with started(cabled, "worker", "--workers", 1):
            traps.caught()
            bucket.cut = True
            traps.release()
            until(lambda: query(direct, "SELECT 1 FROM jobs_job WHERE problem LIKE 'The file storage cannot%'"), 120)
            bucket.cut = False

            traps.caught()
            database.cut = True
            traps.release()
            until(lambda: database.refused >= 2, 120)
            database.cut = False
            traps.assert_nothing_is_lost_or_doubled()
        database.shutdown(), bucket.shutdown()
    assert "are sound" in direct.run("verify").stdout

"""What the real server keeps of a request before Django has seen it."""

import http.client
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests

from tests.deployment.remote import Remote

MB = 2**20


def spooled_bytes(site, folder):
    """Temporary files have no names, so they are found among the open files of the server's processes."""
    children = Path(f"/proc/{site.process.pid}/task/{site.process.pid}/children").read_text().split()
    files = [file for child in children for file in Path(f"/proc/{child}/fd").iterdir()]
    return sum(file.stat().st_size for file in files if file.readlink().is_relative_to(folder))


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs Linux's /proc")
def test_a_members_upload_is_spooled_and_a_strangers_is_not(installation, tmp_path):
    (spool := tmp_path / "spool").mkdir()
    installation.environment["TMPDIR"] = str(spool)
    with installation.serving(workers=0) as site:
        token = Remote(site).token

        def post(path, **headers):
            with closing(http.client.HTTPConnection(urlsplit(site.url).netloc)) as connection:
                connection.request("POST", path, headers={"Content-Length": 64 * MB + 1, **headers})
                connection.send(bytes(64 * MB))  # More than the sockets hold, so the server has read most of it.
                held = spooled_bytes(site, spool)
                connection.send(b"\0")
                return held, connection.getresponse().status

        assert post("/accounts/login/") == (0, 403)
        assert post("/api/segment", Authorization="Bearer guessed") == (0, 401)
        assert post("/outline/", Cookie="sessionid=" + "a" * 32)[0] == 0
        assert post("/api/segment", Authorization=f"Bearer {token}")[0] > 16 * MB
        assert requests.post(f"{site.url}/accounts/login/", iter([bytes(70_000)])).status_code == 413

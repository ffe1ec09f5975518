"""Real processes that die. tests/deployment/test_kills.py does it at random moments."""

import json
import os
import signal
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from tests.lab import children, query, until

FAULTY = """
import os, re
from segmentation.methods.base import Method, Params, Segmentation

def method(fault):
    def outline(photo, params):
        if photo.full_shape == (64, 64):
            fault()
        return Segmentation(photo.pixels[..., 2] < 110)
    return Method("Faulty", "Fails on square photos.", outline, Params())

EXITS = method(lambda: os._exit(0))
HANGS = method(lambda: re.match("(a*)*b", "a" * 99))  # In compiled code, holding the interpreter's lock.
"""

ADD_CASES = """
from lesionweb.datasets.services import create_dataset
from tests.factories import add_case
dataset = create_dataset(name="Drawn", owner=None)
add_case(dataset, "sound"), add_case(dataset, "square", shape=(64, 64))
"""


def test_a_method_that_hangs_or_ends_its_process_fails_that_case_only(installation, tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY)
    (info := tmp_path / "faulty-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[lesionweb.methods]\nexits = faulty:EXITS\nhangs = faulty:HANGS\n")
    installation.environment |= {"PYTHONPATH": str(tmp_path), "LESIONWEB_METHOD_SECONDS": "2"}
    installation.python(ADD_CASES)
    installation.run("evaluate", "Drawn", "--method", "exits", "--method", "hangs", "--workers", 1)
    errors = query(
        installation,
        "SELECT c.name, m.name, r.error FROM evaluation_result r "
        "JOIN evaluation_runcase rc ON rc.id = r.run_case_id JOIN datasets_case c ON c.id = rc.case_id "
        "JOIN evaluation_configuration m ON m.id = r.configuration_id ORDER BY 1, 2",
    )
    assert errors == [
        ("sound", "exits", ""),
        ("sound", "hangs", ""),
        ("square", "exits", "The method ended its process (exit status 0)."),
        ("square", "hangs", "The method took longer than the limit of 2 s."),
    ]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_serve_replaces_what_is_killed_and_leaves_nothing_behind(site, ending):
    def healthy():
        try:
            return json.load(urlopen(f"{site.url}/healthz"))["workers"] == 1
        except HTTPError:
            return False

    until(healthy)
    first = children(site.process.pid)
    assert len(first) == 2
    for pid in first:
        os.kill(pid, signal.SIGKILL)
    until(lambda: len(set(children(site.process.pid)) - set(first)) == 2)
    until(healthy)
    site.process.send_signal(ending)
    site.process.communicate(timeout=60)  # Its output ends only once every process that shares it has.
    assert site.process.returncode == (0 if ending == signal.SIGTERM else -ending)

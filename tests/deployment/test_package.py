"""Install outside the checkout, with nothing but what the package declares, and use it."""

import io
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from segmentation.synthetic import draw_lesion
from tests.deployment.remote import Remote, drawn
from tests.installation import Installation
from tests.made_up import jaccard, saved

REPOSITORY = Path(__file__).parents[2]


def uv(*args):
    subprocess.run([REPOSITORY / "scripts/uv", "--quiet", *args], check=True)


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.soak)])
def test_installed_it_shows_styled_pages_and_runs_the_network(source, tmp_path, page, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    package = f"lesionweb @ git+{REPOSITORY.as_uri()}"
    if source == "wheel":
        uv("build", REPOSITORY, "--out-dir", "dist")  # By way of the source archive, which must hold everything too.
        [package] = tmp_path.glob("dist/*.whl")
    monkeypatch.setenv("UV_TOOL_DIR", str(tmp_path / "tools"))
    monkeypatch.setenv("UV_TOOL_BIN_DIR", str(tmp_path / "bin"))
    install = re.search(r"`uv (tool install .*?) PATH_OR_GIT_URL`", (REPOSITORY / "README.md").read_text())[1]
    uv(*install.split(), package)
    monkeypatch.setattr("tests.installation.MANAGE", [str(tmp_path / "bin/lesionweb")])

    with Installation(tmp_path / "data").serving() as site:
        missing = []
        page.on("response", lambda response: response.status == 404 and missing.append(response.url))
        site.create_first_admin(page, "first")
        expect(page.locator(".topbar")).to_have_css("display", "flex")
        assert page.evaluate("typeof htmx") == "object"
        assert page.goto(f"{site.url}/admin/").ok
        assert not missing

        remote = Remote(site)
        remote.wait(remote.upload(dataset := remote.create("Drawn"), drawn(3)[0]))
        run = remote.wait(remote.start_run(dataset, "network", "threshold"))
        assert remote.call("GET", f"{run}/report?format=pdf").content.startswith(b"%PDF")
        assert remote.call("GET", f"{run}/report?format=xlsx").content.startswith(b"PK")
        assert len(remote.call("GET", "methods").json()) >= 12
        assert [row["error"] for row in remote.scores(run)] == [""] * 6

        pixels, truth = draw_lesion(0)
        mask = remote.call("POST", "segment", files={"photo": saved(pixels)}, data={"method": "network"}).content
        assert jaccard(np.array(Image.open(io.BytesIO(mask))) > 0, truth) > 0.6

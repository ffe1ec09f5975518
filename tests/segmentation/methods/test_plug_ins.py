import os
import re
import subprocess
import sys
from pathlib import Path

from PIL import Image

from segmentation.io.masks import read_mask
from segmentation.synthetic import draw_lesion

REPOSITORY = Path(__file__).parents[3]


def test_the_documented_plug_in_installs_and_runs(tmp_path):
    package, site = tmp_path / "package", tmp_path / "site"
    package.mkdir()
    page = (REPOSITORY / "docs" / "plug-ins.md").read_text()
    for name, text in re.findall(r"`(\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL):
        (package / name).write_text(text)
    offline = ["--offline", "--no-deps", "--no-build-isolation", "--no-cache", "--python", sys.executable]
    subprocess.run([REPOSITORY / "scripts/uv", "pip", "install", "-q", *offline, "--target", site, package], check=True)
    pixels, lesion = draw_lesion(0)
    Image.fromarray(pixels).save(tmp_path / "mole.png")

    command = ["segment", tmp_path / "mole.png", "--method", "darker", "--param", "share=0.75", "--out", tmp_path]
    environment = os.environ | {"PYTHONPATH": str(site), "LESIONWEB_DATA": str(tmp_path / "data")}
    subprocess.run([sys.executable, REPOSITORY / "manage.py", *command], check=True, env=environment)

    mask = read_mask(tmp_path / "mole_segmentation.png")
    assert (mask & lesion).sum() / (mask | lesion).sum() > 0.8

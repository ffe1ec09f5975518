"""The product holds patients' photos: it contacts nobody, and writes only where it was told to."""

import re
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from segmentation.synthetic import draw_lesion
from tests.installation import MANAGE

SET_BY_THE_PRODUCT = ("ORT_DISABLE_TELEMETRY", "MPLCONFIGDIR")
# Native libraries open their own sockets, which only the kernel sees.
TRACE = ["strace", "--seccomp-bpf", "-f", "-qq", "-e", "trace=connect,sendto,sendmsg,sendmmsg", "-A", "-o"]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_the_main_job_opens_no_connection_and_leaves_home_and_tmp_empty(installation, tmp_path):
    home, temporary, work, calls = (tmp_path / name for name in ("home", "tmp", "work", "calls"))
    for folder in (home, temporary, work / "photos"):
        folder.mkdir(parents=True)
    for seed in range(2):
        Image.fromarray(draw_lesion(seed, (96, 128))[0]).save(work / "photos" / f"{seed}.jpg")
    inherited = installation.environment.items()
    environment = {name: value for name, value in inherited if not name.startswith(("XDG_", *SET_BY_THE_PRODUCT))}
    environment |= {"HOME": str(home), "TMPDIR": str(temporary)}
    for command in [
        [sys.executable, "-c", "import segmentation; segmentation.segment('photos/0.jpg')"],
        [*MANAGE, "segment", "photos", "--out", "masks"],
        [*MANAGE, "score", "masks", "masks"],
        [*MANAGE, "import_dataset", ".", "--dataset", "Drawn"],
        [*MANAGE, "evaluate", "Drawn", "--method", "network", "--method", "threshold"],
        [*MANAGE, "report", "Drawn", "--out", "report.pdf"],
    ]:
        subprocess.run([*TRACE, calls, *command], cwd=work, env=environment, check=True)
    assert re.findall(r".*AF_INET.*", calls.read_text()) == []
    assert [*home.iterdir(), *temporary.iterdir()] == []
    assert (work / "report.pdf").read_bytes().startswith(b"%PDF")

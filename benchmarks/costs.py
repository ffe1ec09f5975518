"""Run the product's commands in a scratch data folder, and measure them."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
MANAGE = ROOT / "manage.py"

# A child's peak memory starts at its parent's, so a process that holds nothing starts it.
LAUNCHER = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(chr(0), time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(bool(status))
"""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    """Seconds, with those of the processes that it started."""
    megabytes: float
    """The peak of its largest process."""
    output: str


def environment(data: Path) -> dict[str, str]:
    """The environment of a default installation, whatever the user's own is set to."""
    own = ("LESIONWEB_", "DATABASE_URL", "DJANGO_", "PYTHONDONTWRITEBYTECODE")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
    return kept | threads | {"LESIONWEB_DATA": str(data), "DJANGO_SETTINGS_MODULE": "lesionweb.settings"}


def python(data: Path, *args: object, checkout: Path = ROOT) -> Cost:
    """Run Python in this checkout, or in another with its own environment."""
    return program(data, sys.executable if checkout == ROOT else checkout / ".venv/bin/python", *args, folder=checkout)


def program(data: Path, *args: object, folder: Path = ROOT) -> Cost:
    launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, args)]
    done = subprocess.run(launch, cwd=folder, env=environment(data), stdout=subprocess.PIPE, text=True, check=True)
    output, _, figures = done.stdout.rpartition("\0")
    wall, cpu, kilobytes = map(float, figures.split())
    return Cost(wall, cpu, kilobytes / 1024, output)


def command(data: Path, *args: object) -> Cost:
    return python(data, MANAGE, *args)


def verdict(value: float, *, most: float | None = None, least: float | None = None) -> str:
    met = (most is None or value <= most) and (least is None or value >= least)
    target = f"at most {most:g}" if least is None else f"at least {least:g}"
    return f"{value:.2f}× ({target}: {'met' if met else 'MISSED'})"

"""What the site adds to the library's own work, and how pages fare beside a run. Wall time: keep the machine idle."""

import re
import shutil
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.request import Request, urlopen

from benchmarks.costs import command, environment, python, verdict
from benchmarks.workloads import write_cases
from tests.installation import Installation

METHODS = ("network", "threshold", "ncarg")
CASES = 150
GALLERY_CASES = 12

BARE_CALLS = f"""
import sys
from pathlib import Path
from segmentation.io.masks import encode_mask, read_mask
from segmentation.io.pictures import read_photo
from segmentation.methods import get_method
from segmentation.scoring import measure
from segmentation.segmenting import apply_method

for path in sorted(Path(sys.argv[1]).glob("*.jpg")):
    photo, truth = read_photo(path), read_mask(path.with_name(f"{{path.stem}}_segmentation.png"))
    for key in {METHODS}:
        mask = apply_method(photo, get_method(key), get_method(key).defaults).mask
        measure(truth, mask)
        Path(sys.argv[2], f"{{path.stem}}-{{key}}.png").write_bytes(encode_mask(mask))
"""
LOG_IN = "from benchmarks.visitor import Visitor; print(Visitor().client.cookies['sessionid'].value)"
START_RUN = f"""
from lesionweb.datasets.services import find_dataset
from lesionweb.evaluation.configurations.services import configure
from lesionweb.evaluation.runs.services import start_run
print(start_run(dataset=find_dataset("2 MP"), configurations=[configure(key) for key in {METHODS}]).pk)
"""


def time_evaluate(scratch: Path, data: Path) -> None:
    cases = write_cases(scratch / "2 MP", CASES, (1632, 1224)) / "cases"
    command(data, "import_dataset", cases, "--dataset", "2 MP")
    arguments = ["evaluate", "2 MP", *(f"--method={key}" for key in METHODS), "--workers"]
    bare = python(data, "-c", BARE_CALLS, cases, scratch).wall
    one, two = (command(shutil.copytree(data, scratch / f"copy {n}"), *arguments, n).wall for n in (1, 2))
    print(f"{CASES} photos of 2 MP: bare calls {bare:.1f} s, one worker {one:.1f} s, two workers {two:.1f} s")
    print(f"  evaluate against the bare calls: {verdict(one / bare, most=1.3)}")
    print(f"  Two workers against one: {verdict(one / two, least=1.7)}")


def time_galleries(scratch: Path, data: Path) -> None:
    for name, size in {"small": (256, 192), "30 MP": (6720, 4480)}.items():
        command(data, "import_dataset", write_cases(scratch / name, GALLERY_CASES, size) / "cases", "--dataset", name)
        command(data, "evaluate", name, *(f"--method={key}" for key in METHODS))
    cookie = {"Cookie": f"sessionid={python(data, '-c', LOG_IN).output.strip()}"}
    with Installation(data, **environment(data)).serving(workers=2) as site:

        def get(path: str) -> bytes:
            with urlopen(Request(site.url + path, headers=cookie)) as response:
                return bytes(response.read())

        def gallery(run: int) -> float:
            began = time.perf_counter()
            for picture in set(re.findall(r"/cases/\d+/thumbnail.jpg", get(f"/runs/{run}/gallery/").decode())):
                get(picture)
            return 1000 * (time.perf_counter() - began)

        small, large = map(median, zip(*((gallery(1), gallery(2)) for _ in range(15)), strict=True))
        run = command(data, "shell", "--verbosity", 0, "--command", START_RUN).output.strip()
        time.sleep(2)
        busy = median(gallery(1) for _ in range(15))
        if b"<progress" not in get(f"/runs/{run}/gallery/"):
            raise SystemExit("The run ended before the gallery was timed; raise CASES.")
    print(f"A gallery with its pictures: {small:.0f} ms; of 30 MP photos {large:.0f} ms; during a run {busy:.0f} ms")
    print(f"  30 MP photos against small ones: {verdict(large / small, most=1.2)}")
    print(f"  During a run against an idle site: {verdict(busy / small, most=2)}")


def main() -> None:
    with TemporaryDirectory() as folder:
        time_evaluate(Path(folder), Path(folder, "data"))
        time_galleries(Path(folder), Path(folder, "data"))


if __name__ == "__main__":
    main()

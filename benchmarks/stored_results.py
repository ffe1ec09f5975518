"""First visits at 1,000 and 10,000 cases; and measurements, the workbook and restore beside release 0.1.0.

Set LESIONWEB_BASELINE to a checkout of that release with its `.venv`. It then makes the data too, which is upgraded.
"""

import json
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.costs import ROOT, python, verdict
from benchmarks.multiplying import multiply
from benchmarks.scale import METHODS
from benchmarks.workloads import write_cases

DISTINCT, FEW, MANY = 100, 1000, 10_000
SERVERS = 3
"""Each page's first visit is the quickest on so many fresh servers."""

BASELINE = Path(os.environ["LESIONWEB_BASELINE"]) if os.environ.get("LESIONWEB_BASELINE") else None


def prepare(folder: Path) -> tuple[dict[int, Path], dict[int, Path]]:
    """Return data folders by their number of cases: as they were made, and upgraded."""
    for name, count in (("warm-up", 12), ("timed", DISTINCT)):
        cases = write_cases(folder / name, count)
        for args in (
            ("import_dataset", cases / "cases", "--dataset", name),
            ("import_predictions", cases / "guesses", "--dataset", name, "--name", "uploaded"),
            ("evaluate", name, *(f"--method={method}" for method in METHODS), "--workers", 1),
        ):
            python(folder / "small", "manage.py", *args, checkout=BASELINE or ROOT)
    old, new = ({count: folder / f"{age}{count}" for count in (FEW, MANY)} for age in ("old", "new"))
    for count in (FEW, MANY):
        multiply(shutil.copytree(folder / "small", old[count]), dataset=2, times=count // DISTINCT)
        python(
            shutil.copytree(old[count], new[count], copy_function=share_file), "manage.py", "migrate", "--verbosity", 0
        )
        python(new[count], "-m", "benchmarks.visits", "upkeep")
    return old, new


def share_file(source: str, target: str) -> None:
    """Stored files never change, so a link will do for them."""
    if "/files/" in source:
        os.link(source, target)
    else:
        shutil.copy(source, target)


def first_visits(data: dict[int, Path]) -> None:
    rounds = [
        [json.loads(python(data[count], "-m", "benchmarks.visits", "first visits").output) for count in (FEW, MANY)]
        for _ in range(SERVERS)
    ]
    print(f"| First visit | {FEW:,} cases | {MANY:,} cases | Time |\n|---|--:|--:|--:|")
    for name in rounds[0][0]:
        few, many = (min(each[size][name] for each in rounds) for size in (0, 1))
        print(f"| {name} | {1000 * few:.0f} ms | {1000 * many:.0f} ms | {verdict(many / few, most=2)} |")


def beside_baseline(old: dict[int, Path], new: dict[int, Path], baseline: Path) -> None:
    def seconds(data: dict[int, Path], checkout: Path) -> list[float]:
        download = python(data[FEW], "-m", "benchmarks.visits", "measurements", checkout=checkout)
        report = python(data[MANY], "manage.py", "report", "timed", "--out", data[MANY] / "a.xlsx", checkout=checkout)
        archive = data[MANY].with_suffix(".tar.gz")
        python(data[MANY], "manage.py", "backup", archive, checkout=checkout)
        restore = python(data[MANY].with_suffix(".restored"), "manage.py", "restore", archive, checkout=checkout)
        return [float(download.output), report.cpu, restore.cpu]

    print("\n| CPU time | 0.1.0 | Now | Speed |\n|---|--:|--:|--:|")
    jobs = [(f"Measurements of {FEW:,} masks, the first time", 5), (f"`report` as .xlsx, {MANY:,} cases", 3)]
    jobs += [(f"`restore`, {MANY:,} cases", 3)]
    for (name, least), before, after in zip(jobs, seconds(old, baseline), seconds(new, ROOT), strict=True):
        print(f"| {name} | {before:.1f} s | {after:.1f} s | {verdict(before / after, least=least)} |")


def main() -> None:
    with TemporaryDirectory() as scratch:
        old, new = prepare(Path(scratch))
        first_visits(new)
        if BASELINE:
            beside_baseline(old, new, BASELINE)


if __name__ == "__main__":
    main()

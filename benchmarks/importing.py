"""Import 600 × 450 cases, import a model's masks and score them, beside release 0.1.0; and `score`'s memory.

Set LESIONWEB_BASELINE to a checkout of that release with its `.venv`.
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.costs import ROOT, Cost, command, python, verdict
from benchmarks.stored_results import BASELINE
from benchmarks.workloads import write_cases

FEW, MANY = 1000, 10_000
DISTINCT = 100


def whole_job(data: Path, cases: Path, checkout: Path) -> dict[str, Cost]:
    python(data, "manage.py", "migrate", "--verbosity", 0, checkout=checkout)
    two = ("--workers", 2)
    shared = two if checkout == ROOT else ()
    steps = {
        "import_dataset": (cases / "cases", "--dataset", "timed", *shared),
        "import_predictions": (cases / "guesses", "--dataset", "timed", "--name", "uploaded", *shared),
        "evaluate": ("timed", "--method", "uploaded", *two),
    }
    return {name: python(data, "manage.py", name, *args, checkout=checkout) for name, args in steps.items()}


def beside_baseline(folder: Path, count: int, baseline: Path) -> None:
    cases = write_cases(folder / "timed", count, (600, 450))
    old, new = whole_job(folder / "old", cases, baseline), whole_job(folder / "new", cases, ROOT)
    print(f"| {count:,} cases | 0.1.0, wall (CPU) | Now, wall (CPU) | Speed by wall time |\n|---|--:|--:|--:|")
    for name, steps, least in (*((name, [name], 1.7) for name in list(old)[:2]), ("with evaluate", list(old), 2.5)):
        times = [(sum(each[step].wall for step in steps), sum(each[step].cpu for step in steps)) for each in (old, new)]
        cells = " | ".join(f"{wall:.1f} s ({cpu:.1f} s)" for wall, cpu in times)
        print(f"| {name} | {cells} | {verdict(times[0][0] / times[1][0], least=least)} |")


def score_memory(folder: Path) -> None:
    """Memory depends on the number of files and not on their content, so links multiply a few."""
    cases, peaks = write_cases(folder / "few", DISTINCT), []
    for count in (FEW, MANY):
        for kind, pattern in (("cases", "*_segmentation.png"), ("guesses", "*.png")):
            (target := folder / str(count) / kind).mkdir(parents=True)
            for path in (cases / kind).glob(pattern):
                for copy in range(count // DISTINCT):
                    os.link(path, target / f"{copy}{path.name}")
        sets = folder / str(count)
        peaks.append(command(folder / "none", "score", sets / "cases", sets / "guesses", "--csv", sets / "s.csv"))
    growth = verdict(peaks[1].megabytes / peaks[0].megabytes, most=1.5)
    print(f"`score`: {peaks[0].megabytes:.0f} MB at {FEW:,} cases, {peaks[1].megabytes:.0f} MB at {MANY:,}: {growth}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=2000)
    with TemporaryDirectory() as scratch:
        if BASELINE:
            beside_baseline(Path(scratch), parser.parse_args().cases, BASELINE)
        score_memory(Path(scratch))


if __name__ == "__main__":
    main()

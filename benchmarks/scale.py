"""Every command, page and download at 1,000 and at 10,000 cases with five methods: CPU time and peak memory."""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.costs import Cost, command, python
from benchmarks.routes import DOWNLOADS
from benchmarks.workloads import write_cases

METHODS = ("threshold", "fcm", "watershed", "otsu", "uploaded")
"""Quick ones, so that what the site adds is not hidden behind the methods."""


def fill(data: Path, name: str, folder: Path) -> dict[str, Cost]:
    methods = [f"--method={method}" for method in METHODS]
    return {
        "import_dataset": command(data, "import_dataset", folder / "cases", "--dataset", name),
        "import_predictions": command(
            data, "import_predictions", folder / "guesses", "--dataset", name, "--name", "uploaded"
        ),
        "evaluate": command(data, "evaluate", name, *methods, "--workers", 1),
        "evaluate again": command(data, "evaluate", name, *methods, "--workers", 1),
    }


def measure(folder: Path, count: int) -> tuple[dict[str, Cost], dict[str, list[float]]]:
    data, cases = folder / "data", write_cases(folder / "timed", count)
    fill(data, "warm-up", write_cases(folder / "warm-up", 12))
    jobs = fill(data, "timed", cases)
    jobs["score"] = command(data, "score", cases / "cases", cases / "guesses", "--csv", folder / "scores.csv")
    for suffix in ("pdf", "xlsx", "tex", "csv"):
        jobs[f"report .{suffix}"] = command(data, "report", "timed", "--out", folder / f"report.{suffix}")
    jobs |= {f"download: {name}": request(data, name) for name in DOWNLOADS}
    pages = json.loads(python(data, "-m", "benchmarks.visits", "pages").output)
    jobs["backup"] = command(data, "backup", folder / "backup.tar.gz")
    jobs["restore"] = command(folder / "restored", "restore", folder / "backup.tar.gz")
    jobs["deletion"] = request(data, "deletion")
    return jobs, pages


def request(data: Path, name: str) -> Cost:
    """The time is the request's alone; the memory is the whole process's."""
    cost = python(data, "-m", "benchmarks.visits", name)
    return replace(cost, cpu=float(cost.output))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1000, help="the smaller count; the larger is ten times it")
    few = parser.parse_args().cases
    with TemporaryDirectory() as scratch:
        (jobs, pages), (big_jobs, big_pages) = (measure(Path(scratch, str(n)), n) for n in (few, 10 * few))

    print(f"| Job | {few:,} cases | {10 * few:,} cases | Time | Memory |\n|---|--:|--:|--:|--:|")
    for name, small in jobs.items():
        large = big_jobs[name]
        cells = [f"{each.cpu:.1f} s, {each.megabytes:.0f} MB" for each in (small, large)]
        cells += [f"{large.cpu / small.cpu:.1f}×", f"{large.megabytes / small.megabytes:.2f}×"]
        print(f"| {name} | {' | '.join(cells)} |")

    print(f"\n| Page | {few:,} cases | {10 * few:,} cases | Time | Queries | First visit |\n|---|--:|--:|--:|--:|--:|")
    for name, (first, again, queries) in pages.items():
        big_first, big_again, big_queries = big_pages[name]
        cells = [f"{1000 * again:.0f} ms", f"{1000 * big_again:.0f} ms", f"{big_again / again:.1f}×"]
        cells += [f"{queries}, {big_queries}", f"{1000 * first:.0f}, {1000 * big_first:.0f} ms"]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

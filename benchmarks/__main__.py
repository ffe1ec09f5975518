"""`make bench`: run every benchmark, or those named. Each has a process of its own, so that none warms another."""

import argparse
import subprocess
import sys

BENCHMARKS = (
    "grabcut",
    "segment_speed",
    "metrics",
    "annotations",
    "swapped_references",
    "photo_sizes",
    "overheads",
    "clicks",
    "style",
    "notebook",
    "audit",
    "features",
    "importing",
    "stored_results",
    "scale",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    names = parser.parse_args().names or BENCHMARKS
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()!r}; choose from {', '.join(BENCHMARKS)}")
    for name in names:
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)


if __name__ == "__main__":
    main()

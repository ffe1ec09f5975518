"""Annotations, own models, style, audits and papers' tables, through each interface that has them: wall time.

Each is timed in a new process, start-up included, on a copy of one data folder, with one worker.
"""

import argparse
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.costs import MANAGE, command, python
from benchmarks.stored_results import share_file
from benchmarks.workloads import write_cases
from tests.onnx_models import dark_blue, saved

METHODS = ("--method=threshold", "--method=otsu", "--method=uploaded")


def site(method: str, path: str, *fields: str) -> tuple[str, ...]:
    return "-m", "benchmarks.one_request", method, path, *fields


def shell(line: str) -> tuple[object, ...]:
    return MANAGE, *line.split()


def script(code: str) -> tuple[str, ...]:
    return "-c", f"import segmentation; {code}"


WAYS = {
    "Import COCO": {
        "Command": shell("import_dataset {files}/coco.zip --dataset other --workers 1"),
        "API": site("post", "/api/datasets/3/imports", "files=@{files}/coco.zip"),
        "Python": script(
            "segmentation.evaluate('{files}/coco.zip', dict(a='{files}/guesses'), workers=1, progress=False)"
        ),
    },
    "Export YOLO": {
        "Page": site("get", "/datasets/1/export/?download=all&format=yolo"),
        "Command": shell("export a --format yolo --out {out}/yolo.zip"),
        "API": site("get", "/api/datasets/1/export?format=yolo"),
    },
    "Run an ONNX file": {
        "Page": site("post", "/datasets/1/runs/new/", "method=mine"),
        "Command": shell("evaluate a --method mine --workers 1"),
        "API": site("json", "/api/datasets/1/runs", "methods=mine"),
        "Python": script(
            "segmentation.evaluate('{files}/cases', dict(a='{files}/mine.onnx'), workers=1, progress=False)"
        ),
    },
    "Fit the style": {
        "Page": site("post", "/datasets/1/tune/", "method=network"),
        "Command": shell("tune a --method network"),
    },
    "Audit": {"Page": site("post", "/datasets/1/audit/start/"), "Command": shell("audit a")},
    "Breakdown by ITA": {
        "Page": site("get", "/runs/1/compare/?by=ita&metric=dice"),
        "Command": shell("report a --by ita --metric dice"),
        "API": site("get", "/api/runs/1/report?format=summary&by=ita&metric=dice"),
        "Python": script("repr(segmentation.compare('{files}/a.csv', 'dice', by='ita'))"),
    },
    "Table of two datasets": {
        "Page": site("get", "/compare/?run=1&run=2&ours=uploaded"),
        "Command": shell("report a b --ours uploaded"),
        "API": site("get", "/api/comparison?run=1&run=2&ours=uploaded"),
        "Python": script("repr(segmentation.compare(dict.fromkeys('ab', '{files}/a.csv'), ours='uploaded'))"),
    },
    "Verify": {"Command": shell("verify")},
}


def prepare(files: Path, count: int) -> Path:
    """Make the datasets `a` and `b`, each with a run, and an empty third."""
    data = write_cases(files, count) / "data"
    for name in "ab":
        command(data, "import_dataset", files / "cases", "--dataset", name)
        command(data, "import_predictions", files / "guesses", "--dataset", name, "--name", "uploaded")
        command(data, "evaluate", name, *METHODS)
    command(data, "shell", "--command", "Dataset.objects.create(name='empty')")
    command(data, "import_model", saved(dark_blue(size=(256, 256)), files / "mine.onnx"), "--dataset=a", "--name=mine")
    command(data, "export", "a", "--format", "coco", "--out", files / "coco.zip")
    command(data, "report", "a", "--out", files / "a.csv")
    return data


def seconds(data: Path, way: tuple[object, ...]) -> float:
    with TemporaryDirectory(dir=data.parent) as out:
        copy = shutil.copytree(data, Path(out, "data"), copy_function=share_file)
        os.sync()
        return python(copy, *(str(each).format(files=data.parent, out=out) for each in way)).wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100, help="the smaller count; the larger is ten times it")
    few = parser.parse_args().cases
    interfaces = ("Page", "Command", "API", "Python")
    with TemporaryDirectory() as scratch:
        folders = [prepare(Path(scratch, str(count)), count) for count in (few, 10 * few)]
        print(f"| Seconds for {few:,} and {10 * few:,} cases | {' | '.join(interfaces)} |\n|---|{'--:|' * 4}")
        for feature, ways in WAYS.items():
            cells = (
                ", ".join(f"{seconds(data, ways[each]):.1f}" for data in folders) if each in ways else ""
                for each in interfaces
            )
            print(f"| {feature} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

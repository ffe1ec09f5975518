"""Start-up, and the work on one photo from 256×192 to 30 MP, through each interface: CPU time."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import segmentation
from benchmarks.costs import command, python
from benchmarks.workloads import write_cases
from segmentation.methods import method_keys

SIZES = {"256×192": (256, 192), "2 MP": (1632, 1224), "12 MP": (4000, 3000), "30 MP": (6720, 4480)}
PHOTOS = 3
CLICKS = [(40, 40, True)]


def typical(work: Callable[[Path], object], photos: list[Path]) -> float:
    def seconds(photo: Path) -> float:
        began = time.process_time()
        work(photo)
        return time.process_time() - began

    return median(map(seconds, photos))


def time_in_process(scratch: Path) -> None:
    from benchmarks.visitor import Visitor
    from benchmarks.visits import edit_of
    from lesionweb.datasets.models import Case

    visit = Visitor().visit

    def post(path: str, photo: Path, **fields: str) -> object:
        return visit(path, {"photo": BytesIO(photo.read_bytes()), **fields})

    def case_of(photo: Path) -> int:
        return Case.objects.get(dataset__name=photo.parent.parent.name, name=photo.stem).pk

    def score(photo: Path) -> object:
        guess = photo.parent.with_name("guesses") / f"{photo.stem}.png"
        return segmentation.score(photo.with_name(f"{photo.stem}_segmentation.png"), guess)

    def open_editor(photo: Path) -> object:
        case = Case.objects.get(pk=case_of(photo))
        paths = f"/cases/{case.pk}/edit/", f"/cases/{case.pk}/photo.jpg", f"/references/{case.reference_id}/rle.json"
        return list(map(visit, paths))

    photos = [sorted((scratch / name / "cases").glob("*.jpg")) for name in SIZES]
    edits = {photo: edit_of(case_of(photo)) for each in photos for photo in each}
    tasks: dict[str, Callable[[Path], object]] = {
        **{f"Python: `{key}`": partial(segmentation.segment, method=key) for key in method_keys()},
        "Python: `score`": score,
        "Page: outline a photo": partial(post, "/outline/photo/"),
        "API: segment": partial(post, "/api/segment"),
        "Python: `refine`, one click": lambda photo: segmentation.refine(photo, CLICKS),
        "API: refine": partial(post, "/api/refine", clicks=json.dumps(CLICKS)),
        "Page: a card's first click": lambda photo: post(
            "/outline/refine/", photo, clicks=json.dumps(CLICKS), token=str(photo)
        ),
        "Page: stages of `ncarg`": lambda photo: visit(f"/cases/{case_of(photo)}/stages/?method=ncarg"),
        "Page: editor, with photo and mask": open_editor,
        "Page: editor's save": lambda photo: visit(f"/cases/{case_of(photo)}/edit/save/", edits[photo]),
    }
    for name, work in tasks.items():
        # The median leaves out the first photo's imports.
        print(f"| {name} | {' | '.join(f'{1000 * typical(work, each):.0f}' for each in photos)} |")


def main() -> None:
    if sys.argv[1:]:
        return time_in_process(Path(sys.argv[1]))
    with TemporaryDirectory() as folder:
        scratch, data, whole = Path(folder), Path(folder, "data"), []
        for name, size in SIZES.items():
            cases = write_cases(scratch / name, PHOTOS, size) / "cases"
            command(data, "import_dataset", cases, "--dataset", name)
            whole.append(command(data, "segment", cases / "case00000.jpg", "--out", scratch / "masks"))
        print(f"| Milliseconds for one photo | {' | '.join(SIZES)} |\n|---|{'--:|' * len(SIZES)}")
        print(python(data, "-m", "benchmarks.photo_sizes", scratch).output, end="")
        print(f"| Command: `segment`, with start-up | {' | '.join(f'{1000 * each.cpu:.0f}' for each in whole)} |")
        print(f"| Its peak memory, MB | {' | '.join(f'{each.megabytes:.0f}' for each in whole)} |")
        print("\n| Start-up | Milliseconds |\n|---|--:|")
        print(f"| `import segmentation` | {1000 * python(data, '-c', 'import segmentation').cpu:.0f} |")
        for name in ("segment", "evaluate", "serve"):
            print(f"| `lesionweb {name} --help` | {1000 * command(data, name, '--help').cpu:.0f} |")


if __name__ == "__main__":
    main()

"""COCO to masks beside supervision, each format's round trip on real masks, and the memory of a large import."""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import cv2
import numpy as np
import supervision
from pycocotools import mask as coco_masks

from benchmarks.cases import REAL_DATA
from benchmarks.costs import command, verdict
from segmentation.arrays import Mask, Shape
from segmentation.formats import coco, cvat, expand, label_studio, labelme, yolo
from segmentation.formats.drawing import rasterise
from segmentation.formats.writing import About, Sample
from segmentation.io.entries import open_entries
from segmentation.io.masks import read_mask
from segmentation.io.questions import Reading


def write(module: ModuleType, samples: Iterator[Sample], folder: Path) -> Path:
    for name, content in module.write(samples, About("Benchmark")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
    return folder


def samples_of(paths: list[Path]) -> Iterator[Sample]:
    for number, mask in enumerate(map(read_mask, paths)):
        yield Sample(number, f"{number:05}", ".jpg", (mask.shape[0], mask.shape[1]), None, mask)


def our_masks(path: Path, shapes: list[Shape] | None = None) -> Iterator[Mask]:
    with open_entries([path]) as entries:
        drawings = [each for each in expand(list(entries)) if each.declared and each.declared.role == "mask"]
        for number, entry in enumerate(drawings):
            yield from rasterise(entry.read(), shapes[number] if shapes else None, 1, Reading()).values()


def with_supervision(rasteriser: Any) -> Callable[[Path], object]:
    def load(path: Path) -> object:
        dataset = supervision.DetectionDataset
        return dataset.from_coco(str(path.parent), str(path), force_masks=True, mask_rasterizer=rasteriser)

    return load


def as_rle(polygons: Path) -> Path:
    file = json.loads(polygons.read_bytes())
    images = {image["id"]: image for image in file["images"]}
    for each in file["annotations"]:
        image = images[each["image_id"]]
        rle = coco_masks.merge(coco_masks.frPyObjects(each["segmentation"], image["height"], image["width"]))
        each["segmentation"] = {"size": rle["size"], "counts": rle["counts"].decode()}
    (path := polygons.with_name("rle.json")).write_text(json.dumps(file))
    return path


def least_seconds(work: Callable[[Path], object], path: Path) -> float:
    rounds = []
    for _ in range(3):
        start = time.process_time()
        work(path)
        rounds.append(time.process_time() - start)
    return min(rounds)


def time_coco(title: str, paths: list[Path], scratch: Path) -> None:
    polygons = write(coco, samples_of(paths), scratch / title) / "annotations/instances_default.json"
    for kind, path in (("polygons", polygons), ("RLE", as_rle(polygons))):
        own = least_seconds(lambda path: sum(1 for _ in our_masks(path)), path)
        peer = min(least_seconds(with_supervision(each), path) for each in ("supervision", "pycocotools"))
        label = f"{len(paths)} {title}, {kind}"
        print(f"  {label:34}{own:8.3f} s, supervision {peer:.3f} s  {verdict(peer / own, least=2)}")


def round_trips(paths: list[Path], scratch: Path) -> None:
    print(f"Written and read back: Jaccard of {len(paths)} full-size masks")
    shapes = [sample.shape for sample in samples_of(paths)]
    for module in (coco, cvat, label_studio, labelme, yolo):
        back = our_masks(write(module, samples_of(paths), scratch / module.TOOL), shapes)
        pairs = zip(map(read_mask, paths), back, strict=True)
        jaccards = [np.count_nonzero(first & second) / np.count_nonzero(first | second) for first, second in pairs]
        print(f"  {module.TOOL:16}mean {np.mean(jaccards):.4f}, least {min(jaccards):.4f}")


def large_import(paths: list[Path], count: int, scratch: Path) -> None:
    """The polygons are full-size ones, which is what makes a COCO file large. The photos are small and plain."""
    file = json.loads(
        (write(coco, samples_of(paths), scratch / "few") / "annotations/instances_default.json").read_bytes()
    )
    (folder := scratch / "many").mkdir()
    pairs = list(islice(cycle(zip(file["images"], file["annotations"], strict=True)), count))
    for number, (image, _) in enumerate(pairs):
        photo = np.full((round(256 * image["height"] / image["width"]), 256, 3), (120, 150, 200), np.uint8)
        cv2.putText(photo, str(number), (20, 90), cv2.FONT_HERSHEY_SIMPLEX, 1, (40, 60, 90), 2)
        cv2.imwrite(str(folder / f"{number}.jpg"), photo)
    file["images"] = [image | {"id": n, "file_name": f"{n}.jpg"} for n, (image, _) in enumerate(pairs)]
    file["annotations"] = [each | {"id": n, "image_id": n} for n, (_, each) in enumerate(pairs)]
    megabytes = (folder / "coco.json").write_text(json.dumps(file)) / 1e6
    cost = command(scratch / "data", "import_dataset", folder, "--dataset", "Large", "--workers", 1)
    print(f"A COCO file of {count:,} cases and {megabytes:.0f} MB, by `import_dataset`")
    print(f"  {cost.megabytes:.0f} MB at the peak, {cost.cpu:.0f} s of CPU time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10_000, help="of the large import; 0 leaves it out")
    count = parser.parse_args().cases
    full_size = sorted((REAL_DATA / "isic2017-originals/masks").glob("*.png"))
    reduced = sorted((REAL_DATA / "isic2017/test/masks").glob("*.png"))
    if not (full_size and reduced):
        print("Skipped: no ISIC 2017 masks; set LESIONWEB_REAL_DATA.")
        return
    cv2.setNumThreads(1)
    with TemporaryDirectory() as scratch:
        print("COCO to masks in memory: CPU time, least of 3, against the quicker of supervision's two rasterisers")
        time_coco("at full size", full_size, Path(scratch))
        time_coco("at 256 × 192", reduced, Path(scratch))
        round_trips(full_size, Path(scratch))
        if count:
            large_import(full_size, count, Path(scratch))


if __name__ == "__main__":
    main()

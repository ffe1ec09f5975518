"""YOLO segmentation: a text file for each photo, with a class and a polygon on each line, and `data.yaml`."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

import yaml

from segmentation.errors import InputError
from segmentation.formats.drawing import LESION, LONGEST_CLASS_NAME, Drawing, Polygon, Region
from segmentation.formats.listing import (
    Annotated,
    Listing,
    clean_path,
    have_upload_prefixes,
    original_name,
)
from segmentation.formats.parsing import content_of, yaml_of
from segmentation.formats.polygons import simple_polygons
from segmentation.formats.writing import About, Files, Sample
from segmentation.io.entries import Entry
from segmentation.io.names import split_named

TOOL = "YOLO"
_LINE = re.compile(rb"\s*\d+(\.0*)?([ \t]+[-+.\deE]+){4}")
_CLASS_LISTS = ("classes.txt", "obj.names")
OVERHANG = 0.5
"""How far past the photo's edge, as a share of its side, a corner may lie before it is taken to be in pixels."""


@dataclass
class _Dataset:
    names: dict[str, str]
    splits: dict[str, str] = field(default_factory=dict)
    """By the tail of a folder's or a photo's path."""
    poses: bool = False

    def split_of(self, photo: str) -> str:
        parts = photo.split("/")
        tails = ("/".join(parts[start:end]) for end in (len(parts), -1) for start in range(len(parts)))
        return next(filter(None, map(self.splits.get, tails)), "")


def read(listing: Listing) -> None:
    if not listing.with_suffix(".txt"):
        return
    datasets = _datasets(listing)
    labels = []
    for entry in listing.with_suffix(".txt"):
        folders = entry.path.split("/")[:-1]
        above = ("/".join(folders[:depth]) for depth in range(len(folders), -1, -1))
        dataset = next(filter(None, map(datasets.get, above)), None)
        photo = _photo_of(listing, entry)
        with listing.reading(entry):
            # Where nothing but its folder speaks for it, it may as well be a table.
            if (photo and dataset) or _is_label_file(entry, in_place=bool(photo) or "labels" in folders):
                labels.append((entry, photo, dataset or _Dataset({})))
    prefixed = have_upload_prefixes(posixpath.basename(entry.path) for entry, _, _ in labels)
    for entry, photo, dataset in labels:
        with listing.reading(entry):
            expected = f"{_photo_paths(entry)[0]}.jpg"
            name = original_name(posixpath.basename(entry.path[:-4]), prefixed=prefixed)
            if photo and prefixed:
                listing.rename(photo, name)
            found = Annotated(
                name,
                partial(_draw, entry, dataset.names),
                outlined=not dataset.poses,
                size=entry.size,
                unread=["key points"] * dataset.poses,
                split=dataset.split_of(photo or expected),
            )
            listing.take(entry, TOOL, [found], [photo or posixpath.join(posixpath.dirname(expected), name)])


def _datasets(listing: Listing) -> dict[str, _Dataset]:
    """Read each description of a dataset, by the folder that it lies in."""
    datasets = {}
    for entry in listing.with_suffix(*_CLASS_LISTS):
        if posixpath.basename(entry.path) in _CLASS_LISTS:
            with listing.reading(entry):
                lines = content_of(entry).decode().splitlines()
                datasets[posixpath.dirname(entry.path)] = _Dataset({str(n): name for n, name in enumerate(lines)})
                listing.pass_over(entry, f"Read as the classes of a {TOOL} dataset.")
    for entry in listing.with_suffix(".yaml", ".yml"):
        with listing.reading(entry):
            if b"names" not in content_of(entry) or not isinstance(described := yaml_of(entry), dict):
                continue
            names = described.get("names")
            if not isinstance(names, dict | list):
                continue
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            dataset = _Dataset({str(key): name for key, name in pairs if isinstance(name, str)})
            dataset.poses = "kpt_shape" in described
            for key in ("train", "val", "test"):
                places = described.get(key)
                for place in places if isinstance(places, list) else [places]:
                    for tail in _members(listing, entry, place) if isinstance(place, str) else ():
                        # A folder that serves as two splits is neither.
                        dataset.splits[tail] = "" if tail in dataset.splits else split_named(key)
            datasets[posixpath.dirname(entry.path)] = dataset
            listing.pass_over(entry, f"Read as the classes and splits of a {TOOL} dataset.")
    return datasets


def _members(listing: Listing, description: Entry, place: str) -> set[str]:
    """A split is a folder, or a text file that lists photos. Either may have been written on another machine."""
    places = [place]
    if index := listing.by_path.get(posixpath.join(posixpath.dirname(description.path), clean_path(place))):
        places = content_of(index).decode().splitlines()
        listing.pass_over(index, f"Read as a split of a {TOOL} dataset.")
    return {"/".join(clean_path(each).split("/")[-3 if index else -2 :]) for each in places} - {""}


def _photo_paths(entry: Entry) -> list[str]:
    """Where its photo may be, less the extension: under `images` in place of the last `labels`, or beside it."""
    stem = entry.path[:-4]
    return [re.sub(r"(?i)^(.*/)?labels/", r"\1images/", stem), stem]


def _photo_of(listing: Listing, entry: Entry) -> str | None:
    found = (listing.photo_at(path, any_suffix=True) or listing.photo_at(path) for path in _photo_paths(entry))
    return next(filter(None, found), None)


def _is_label_file(entry: Entry, *, in_place: bool) -> bool:
    content = content_of(entry)
    if not content.strip():
        return in_place
    return bool(_LINE.match(content)) and (in_place or b"0." in content[:64])


def _draw(entry: Entry, names: dict[str, str]) -> Drawing:
    regions: list[Region] = []
    boxes = False
    for number, line in enumerate(content_of(entry).splitlines(), 1):
        if not line.strip():
            continue
        category, *values = map(float, line.split())
        score = values.pop() if len(values) % 2 else None
        if len(values) <= 4:
            boxes = True
        elif not all(-OVERHANG <= value <= 1 + OVERHANG for value in values):
            raise InputError(f"Line {number} is not a {TOOL} polygon: its coordinates must run from 0 to 1.")
        else:
            key = str(int(category))
            regions.append(Polygon(values, label=names.get(key, key)[:LONGEST_CLASS_NAME], score=score))
    if boxes and not regions:
        raise InputError(f"This {TOOL} file has boxes alone, which give no outline. Export for segmentation.")
    return Drawing(regions, fractions=True)


def write(samples: Iterable[Sample], about: About) -> Files:
    folders = set()
    for sample in samples:
        assert sample.mask is not None
        folders.add(folder := sample.short_split)
        yield from sample.photo_in(f"images/{folder}")
        polygons = ((polygon / sample.shape[::-1]).ravel().tolist() for polygon in simple_polygons(sample.mask))
        lines = ("0 " + " ".join(f"{value:.6f}" for value in polygon) + "\n" for polygon in polygons)
        yield f"labels/{folder}/{sample.stem}.txt", "".join(lines).encode()
    train = [f"images/{folder}" for folder in ("train", "default") if folder in folders] or ["images/train"]
    described: dict[str, object] = {"train": train if len(train) > 1 else train[0]}
    described["val"] = "images/val" if "val" in folders else described["train"]
    if "test" in folders:
        described["test"] = "images/test"
    note = "" if "val" in folders else "# There is no validation split, so `val` repeats `train`, and is optimistic.\n"
    yield "data.yaml", (note + yaml.safe_dump(described | {"names": {0: LESION}}, sort_keys=False)).encode()

"""nnU-Net's raw dataset: `imagesTr/case_0000.png`, `labelsTr/case.png` and `dataset.json`."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from io import BytesIO

import cv2
import msgspec
import numpy as np

from segmentation.errors import InputError
from segmentation.formats.drawing import LESION, LONGEST_CLASS_NAME
from segmentation.formats.listing import Listing
from segmentation.formats.parsing import decode, json_of
from segmentation.formats.writing import About, Files, Sample
from segmentation.io.decoding import open_picture, to_array
from segmentation.io.entries import Declared, Entry
from segmentation.io.names import PHOTO_SUFFIX
from segmentation.lesions.pictures import encode_png

TOOL = "nnU-Net"
_MEMBER = re.compile(r"(images|labels)(Tr|Ts)/([^/.][^/]*)")


class _Description(msgspec.Struct):
    labels: dict[str, int | str | list[int]]
    file_ending: str = ".png"


class _Fold(msgspec.Struct):
    val: list[str]


def recognises(content: bytes) -> bool:
    return b'"labels"' in content and (b'"numTraining"' in content or b'"file_ending"' in content)


def read(listing: Listing, entry: Entry, content: bytes) -> None:
    description = decode(content, _Description)
    root = posixpath.join(posixpath.dirname(entry.path), "")
    validation = _validation_cases(listing, root)
    channels: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    masks = []
    for each in listing.unclaimed():
        if each.path.startswith(root) and (member := _MEMBER.fullmatch(each.path[len(root) :])):
            stem, endings = re.subn(rf"{re.escape(description.file_ending)}$", "", member[3])
            if member[1] == "labels" and endings:
                masks.append((each, member[2], stem))
            elif member[1] == "images" and PHOTO_SUFFIX.search(member[3]):
                channels[member[2], re.sub(r"_\d{4}$", "", PHOTO_SUFFIX.sub("", member[3]))].append(each)
            elif endings:
                listing.refuse(each, f"{TOOL} photos are read as PNG, TIFF or BMP, not {description.file_ending}.")

    def split(part: str, case: str) -> str:
        return "test" if part == "Ts" else "validation" if case in validation else "train"

    photos = {}
    for (part, case), files in channels.items():
        declared, files = Declared("photo", name=case, split=split(part, case)), sorted(files, key=lambda f: f.path)
        if len(files) == 1:
            listing.declare(files[0], declared)
            photos[part, case] = files[0].path
            continue
        for file in files:
            listing.pass_over(file, f"A channel of the photo {case}.")
        photos[part, case] = listing.add(
            entry, f"images{part}/{case}.png", partial(_merged, files), sys.maxsize, declared
        )
    labels = _classes(description)
    for each, part, case in masks:
        photo = photos.get((part, case), case)
        listing.declare(each, Declared("mask", photo=photo, split=split(part, case), labels=labels))
    listing.pass_over(entry, f"Read as the description of an {TOOL} dataset.")


def _classes(description: _Description) -> tuple[tuple[str, str], ...]:
    """Version 1 maps numbers to names. Version 2 maps names to a number or, for a region, to several."""
    classes: dict[str, str] = {}
    for key, value in description.labels.items():
        name, numbers = (value, int(key)) if isinstance(value, str) and key.isdecimal() else (key, value)
        classes |= {
            str(number): name[:LONGEST_CLASS_NAME] for number in (numbers if isinstance(numbers, list) else [numbers])
        }
    return tuple((number, name) for number, name in classes.items() if number != "0")


def _validation_cases(listing: Listing, root: str) -> set[str]:
    """A single fold is a split. With several, every case trains."""
    if not (entry := listing.by_path.get(f"{root}splits_final.json")):
        return set()
    folds = decode(json_of(entry), list[_Fold])
    listing.pass_over(entry, f"Read as the splits of an {TOOL} dataset.")
    return set(folds[0].val) if len(folds) == 1 else set()


def _merged(files: list[Entry]) -> bytes:
    planes = []
    for file in files[:4]:
        with open_picture(BytesIO(file.read())) as image:
            planes.append(to_array(image))
    if len(planes) != 3 or any(plane.shape != planes[0].shape[:2] for plane in planes):
        raise InputError(f"The photo comes as {len(files)} files, which are not its red, green and blue at one size.")
    return encode_png(np.dstack(planes))


def write(samples: Iterable[Sample], about: About) -> Files:
    """The photos must be RGB PNGs: nnU-Net takes only lossless files, all of one format."""
    root = f"Dataset001_{re.sub(r'[^A-Za-z0-9]', '', about.title)[:40] or 'Lesions'}"
    fold: dict[str, list[str]] = {"train": [], "val": []}
    for sample in samples:
        part = "Ts" if sample.split == "test" or sample.mask is None else "Tr"
        if sample.photo is not None:
            yield f"{root}/images{part}/{sample.stem}_0000.png", sample.photo
        if sample.mask is not None:
            yield (
                f"{root}/labels{part}/{sample.stem}.png",
                cv2.imencode(".png", sample.mask.view(np.uint8))[1].tobytes(),
            )
        if part == "Tr":
            fold["val" if sample.split == "validation" else "train"].append(sample.stem)
    description = {
        "channel_names": {"0": "R", "1": "G", "2": "B"},
        "labels": {"background": 0, LESION: 1},
        "numTraining": len(fold["train"]) + len(fold["val"]),
        "file_ending": ".png",
        "description": about.title,
        "reference": about.source,
        "licence": about.licence,
    }
    yield f"{root}/dataset.json", msgspec.json.format(msgspec.json.encode(description))
    if fold["val"]:
        yield f"{root}/splits_final.json", msgspec.json.encode([fold])

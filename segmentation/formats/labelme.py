"""LabelMe: a JSON file for each photo, which may hold the photo too."""

import base64
import math
import posixpath
from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import Any

import msgspec

from segmentation.formats.drawing import (
    LESION,
    LONGEST_CLASS_NAME,
    NO_LESION,
    Bitmap,
    Drawing,
    Ellipse,
    Polygon,
    Region,
)
from segmentation.formats.listing import Annotated, Listing, clean_path
from segmentation.formats.parsing import content_of, decode
from segmentation.formats.polygons import simple_polygons
from segmentation.formats.writing import About, Files, Sample
from segmentation.io.entries import Declared, Entry
from segmentation.io.names import PHOTO_SUFFIX

TOOL = "LabelMe"
VERSION = "5.0.0"
_OUTLINES = ("polygon", "circle", "mask", None)
_OTHER_SHAPES = {"rectangle": "boxes", "oriented_rectangle": "boxes", "rotation": "boxes", "linestrip": "lines"}


class _Shape(msgspec.Struct):
    label: str
    points: msgspec.Raw
    shape_type: str | None = None
    mask: bytes | None = None
    score: float | None = None


class _File(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str
    image_data: str | None = None
    image_height: int | None = None
    image_width: int | None = None
    flags: dict[str, Any] | None = None


def recognises(content: bytes) -> bool:
    return b'"shapes"' in content and (b'"imagePath"' in content or b'"shape_type"' in content or b'"flags"' in content)


def read(listing: Listing, entry: Entry, content: bytes) -> None:
    """Keep nothing of the file: with their photos inside, a folder of them can be larger than memory."""
    file = decode(content, _File)
    folder, name = posixpath.dirname(entry.path), posixpath.basename(clean_path(file.image_path))
    stem = entry.path[: -len(".json")]
    photo = (
        listing.photo_at(posixpath.normpath(posixpath.join(folder, file.image_path.replace("\\", "/"))))
        or listing.photo_at(stem, any_suffix=True)  # The two were renamed together.
        or listing.photo_at(posixpath.join(folder, name))
    )
    if not photo and file.image_data:
        name = name if PHOTO_SUFFIX.search(name) else f"{posixpath.basename(stem)}.jpg"
        photo = listing.find_photo(entry, file.image_path) or listing.add(
            entry,
            f"images/{name}",
            partial(_embedded_photo, entry),
            len(file.image_data),
            Declared("photo", name=PHOTO_SUFFIX.sub("", name)),
        )
    outlines = [shape for shape in file.shapes if shape.shape_type in _OUTLINES]
    others = {str(shape.shape_type)[:30] for shape in file.shapes if shape.shape_type not in _OUTLINES}
    found = Annotated(
        file.image_path,
        partial(_draw, entry),
        outlined=bool(outlines or (file.flags or {}).get(NO_LESION)),
        size=len(content) - len(file.image_data or ""),
        unread={_OTHER_SHAPES.get(kind, f"{kind.removesuffix('s')}s") for kind in others},
    )
    listing.take(entry, TOOL, [found], [photo] if photo else None)


def _embedded_photo(entry: Entry) -> bytes:
    return base64.b64decode(decode(content_of(entry), _File).image_data or "")


def _draw(entry: Entry) -> Drawing:
    file = decode(content_of(entry), _File)
    canvas = (file.image_height, file.image_width) if file.image_height and file.image_width else None
    return Drawing([_region(shape) for shape in file.shapes if shape.shape_type in _OUTLINES], canvas)


def _region(shape: _Shape) -> Region:
    points, label = decode(shape.points, list[tuple[float, float]]), shape.label[:LONGEST_CLASS_NAME]
    if shape.shape_type == "circle":
        centre, rim = points
        radius = math.dist(centre, rim)
        return Ellipse(centre, (radius, radius), label=label, score=shape.score)
    if shape.shape_type == "mask":
        (left, top), _ = points
        return Bitmap(shape.mask or b"", round(top), round(left), label=label, score=shape.score)
    return Polygon(list(chain.from_iterable(points)), label=label, score=shape.score)


def write(samples: Iterable[Sample], about: About) -> Files:
    for sample in samples:
        folder = sample.split or "images"
        yield from sample.photo_in(folder)
        if sample.mask is None:
            continue
        shapes = [
            {"label": LESION, "points": polygon.tolist(), "group_id": 1, "shape_type": "polygon", "flags": {}}
            for polygon in simple_polygons(sample.mask)
        ]
        file = {
            "version": VERSION,
            "flags": {} if shapes else {NO_LESION: True},
            "shapes": shapes,
            "imagePath": sample.file_name,
            "imageData": None,
            "imageHeight": sample.shape[0],
            "imageWidth": sample.shape[1],
        }
        yield f"{folder}/{sample.stem}.json", msgspec.json.encode(file)

"""Label Studio: its JSON and JSON-MIN exports, and the brush PNGs that go with them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from io import BytesIO
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

import msgspec

from segmentation.errors import InputError
from segmentation.formats.drawing import LESION, LONGEST_CLASS_NAME, Bitmap, Brush, Drawing, Ellipse, Polygon, Region
from segmentation.formats.listing import UPLOADS, Annotated, Listing, split_of
from segmentation.formats.parsing import decode, is_list
from segmentation.formats.rle import pack_brush
from segmentation.formats.writing import About, Files, Sample, Spool
from segmentation.io.decoding import open_picture
from segmentation.io.entries import Entry
from segmentation.io.names import PHOTO_SUFFIX

TOOL = "Label Studio"
_BRUSH_FILE = re.compile(r"(?:^|/)task-(\d+)-annotation-(\d+)-by-([^/-]*)-[^/-]+-([^/]+)-\d+\.(png|npy)$")
_MARKS = (b'"from_name"', b'"original_width"', b'"annotation_id"', b'"file_upload"', b"/data/upload/", b"/local-files/")
LABELING_CONFIG = f"""<View>
  <Image name="image" value="$image" zoom="true"/>
  <BrushLabels name="label" toName="image"><Label value="{LESION}" background="#d62728"/></BrushLabels>
</View>
"""


class _Value(msgspec.Struct):
    points: msgspec.Raw = msgspec.Raw()
    rle: msgspec.Raw = msgspec.Raw()
    vertices: msgspec.Raw = msgspec.Raw()
    bitmask: msgspec.Raw = msgspec.field(default=msgspec.Raw(), name="imageDataURL")
    x: float | None = None
    y: float | None = None
    height: float | None = None
    radius_x: float | None = msgspec.field(default=None, name="radiusX")
    radius_y: float | None = msgspec.field(default=None, name="radiusY")
    rotation: float | None = None
    polygonlabels: list[str] = []
    brushlabels: list[str] = []
    ellipselabels: list[str] = []
    labels: list[str] = []

    @property
    def names(self) -> list[str]:
        return [
            name[:LONGEST_CLASS_NAME]
            for name in self.polygonlabels + self.brushlabels + self.ellipselabels + self.labels
        ]

    @property
    def is_outline(self) -> bool:
        return bool(self.points or self.rle or self.radius_x)

    @property
    def unread(self) -> str:
        if self.vertices or self.bitmask:
            return "vectors" if self.vertices else "bitmasks"
        return "" if self.is_outline or self.x is None else "key points" if self.height is None else "boxes"


class _Result(msgspec.Struct):
    value: _Value = msgspec.field(default_factory=_Value)
    id: str | int | None = None
    original_width: int | None = None
    original_height: int | None = None
    score: float | None = None


class _Annotation(msgspec.Struct):
    result: list[_Result] = []
    id: int | str | None = None
    completed_by: Any = None
    model_version: str | None = None
    was_cancelled: bool = False
    updated_at: str | None = None

    @property
    def rater(self) -> str:
        who = self.completed_by or self.model_version or ""
        who = (who.get("email") or who.get("id")) if isinstance(who, dict) else who
        return f"annotator {who}" if isinstance(who, int) else str(who)


class _Task(msgspec.Struct):
    data: dict[str, Any]
    id: int | str | None = None
    annotations: list[_Annotation] = []
    predictions: list[_Annotation | int] = []
    """An export may give only their numbers."""


def recognises(content: bytes) -> bool:
    return any(mark in content for mark in _MARKS)


def read(listing: Listing, entry: Entry, content: bytes) -> None:
    rows = decode(content, list[msgspec.Raw]) if is_list(content) else [msgspec.Raw(content)]
    tasks = [_task(row) for row in rows]
    predictions = [[each for each in task.predictions if isinstance(each, _Annotation)] for task in tasks]
    # As references, predictions count only where nobody has annotated anything: they are then all that is meant.
    use_predictions = any(predictions) and (listing.predicted or not any(task.annotations for task in tasks))
    brushes = _brush_files(listing)
    found: list[Annotated] = []
    for task, predicted in zip(tasks, predictions, strict=True):
        photo, split = _photo_of(task), split_of(str(task.data.get("split", "")))
        given = sorted(predicted if use_predictions else task.annotations, key=lambda each: each.updated_at or "")
        latest = {each.rater: each for each in given if not each.was_cancelled}
        files = brushes.get(str(task.id), {})
        shaped = [each for each in latest.values() if any(result.value.is_outline for result in each.result)]
        for layers in files.values():
            for file, _, _ in layers:
                listing.pass_over(file, f"Read with {posixpath.basename(entry.path)}, which names its photo.")
        if files and not shaped:
            found += (_from_files(photo, layers, split) for layers in files.values())
        elif latest:
            found += (_annotated(photo, each, split) for each in latest.values())
        else:
            found.append(Annotated(photo, partial(Drawing, []), outlined=False, split=split))
    listing.take(entry, TOOL, found)


def _task(row: msgspec.Raw) -> _Task:
    """A row of JSON-MIN is a task's data, with a list of values for each tool, and one annotation's details."""
    fields = decode(row, dict[str, msgspec.Raw])
    if "data" in fields:
        return decode(row, _Task)
    lists = {name for name, text in fields.items() if b'"original_width"' in bytes(text)}
    data = {name: msgspec.json.decode(text) for name, text in fields.items() if name not in lists}
    results = [
        msgspec.structs.replace(decode(value, _Result), value=decode(value, _Value))
        for name in sorted(lists)
        for value in decode(fields[name], list[msgspec.Raw])
    ]
    annotations = [_Annotation(results, completed_by=data.get("annotator"))] * bool(results)
    return _Task(data, data.get("id"), annotations)


def _photo_of(task: _Task) -> str:
    addresses = [value for value in (task.data.get("image"), *task.data.values()) if isinstance(value, str)]
    for address in addresses:
        parts = urlsplit(address)
        path = parse_qs(parts.query).get("d", [unquote(parts.path)])[0]
        if PHOTO_SUFFIX.search(path):
            return f"{UPLOADS}/{posixpath.basename(path)}" if "/upload/" in f"/{path}" else path
    raise InputError(f"Task {task.id} of this {TOOL} file names no photo.")


def _annotated(photo: str, annotation: _Annotation, split: str) -> Annotated:
    # A tool without labels of its own gives two results of one id, and the class is in the second.
    outlines = sorted((each for each in annotation.result if each.value.is_outline), key=lambda each: each.value.names)
    kept = {id(each) for each in {each.id or id(each): each for each in outlines}.values()}
    results = [each for each in annotation.result if id(each) in kept]
    return Annotated(
        photo,
        partial(_draw, results),
        outlined=bool(results) or not annotation.result,
        size=sum(len(each.value.points) + len(each.value.rle) + 64 for each in results),
        unread={each.value.unread for each in annotation.result} - {""},
        rater=annotation.rater,
        split=split,
    )


def _draw(results: list[_Result]) -> Drawing:
    """Coordinates are percentages of the photo as a browser first shows it, however the annotator then turned it."""
    sizes = {(each.original_height, each.original_width) for each in results if each.original_height}
    if len(sizes) > 1:
        raise InputError("The photo's annotations were made at different sizes.")
    height, width = sizes.pop() if sizes else (None, None)
    canvas = (height, width) if height and width else None
    down, across = (side / 100 for side in canvas or (1, 1))
    regions: list[Region] = []
    for each in results:
        value, label, score = each.value, next(iter(each.value.names), LESION), each.score
        if value.rle:
            regions.append(Brush(bytes(decode(value.rle, list[int])), label=label, score=score))
        elif value.points:
            points = decode(value.points, list[tuple[float, float]])
            regions.append(Polygon([z for x, y in points for z in (x * across, y * down)], label=label, score=score))
        else:
            centre = (value.x or 0) * across, (value.y or 0) * down
            radii = (value.radius_x or 0) * across, (value.radius_y or 0) * down
            regions.append(Ellipse(centre, radii, value.rotation or 0, label=label, score=score))
    return Drawing(regions, canvas, fractions=not canvas)


type _Layers = list[tuple[Entry, str, str]]
"""One annotation's brush files, each with its annotator and class."""


def _brush_files(listing: Listing) -> dict[str, dict[str, _Layers]]:
    """Group brush files by task and annotation. They are listed once, however many JSON files ask."""
    if not listing.deferred[TOOL]:
        tasks: dict[str, dict[str, _Layers]] = defaultdict(lambda: defaultdict(list))
        for entry in listing.unclaimed():
            if (name := _BRUSH_FILE.search(entry.path)) and name[5] == "png":
                tasks[name[1]][name[2]].append((entry, name[3], name[4]))
        listing.deferred[TOOL].append(tasks)
    (found,) = listing.deferred[TOOL]
    return found  # type: ignore[no-any-return]


def _from_files(photo: str, layers: _Layers, split: str) -> Annotated:
    def draw() -> Drawing:
        regions = [Bitmap(entry.read(), label=label[:LONGEST_CLASS_NAME]) for entry, _, label in layers]
        with open_picture(BytesIO(regions[0].png)) as image:
            return Drawing([*regions], (image.height, image.width))

    who = layers[0][1]
    size = sum(entry.size for entry, _, _ in layers)
    return Annotated(photo, draw, True, size, rater=f"annotator {who}" if who.isdecimal() else who, split=split)


def refuse_lone_brushes(listing: Listing) -> None:
    for entry in listing.with_suffix(".png", ".npy"):
        if not (name := _BRUSH_FILE.search(entry.path)):
            continue
        if name[5] == "npy" and f"{entry.path[:-3]}png" in listing.by_path:
            listing.pass_over(entry, "The PNG beside it holds the same brush mask.")
        else:
            listing.refuse(
                entry,
                f"This {TOOL} brush file names only its task, number {name[1]}, and not its photo. "
                "Export the project as JSON too, and bring both together.",
            )


def write(samples: Iterable[Sample], about: About) -> Files:
    """Write brush masks, which hold holes and pieces exactly. A method's are predictions, for annotators to correct."""
    with Spool() as tasks:
        for sample in samples:
            yield from sample.photo_in("images")
            data = {"image": f"/data/local-files/?d={quote(f'images/{sample.file_name}')}", "split": sample.split}
            task: dict[str, Any] = {"data": data}
            if sample.mask is not None:
                brush = {
                    "id": f"lesion{sample.id}",
                    "type": "brushlabels",
                    "from_name": "label",
                    "to_name": "image",
                    "original_width": sample.shape[1],
                    "original_height": sample.shape[0],
                    "image_rotation": 0,
                    "value": {"format": "rle", "rle": pack_brush(sample.mask), "brushlabels": [LESION]},
                }
                annotation = {"result": [brush] if sample.mask.any() else []}
                if about.method:
                    task["predictions"] = [annotation | {"model_version": about.method}]
                else:
                    task["annotations"] = [annotation]
            tasks.add_json(task)
        yield "tasks.json", tasks.between(b"[", b"\n]\n")
    yield "labeling-config.xml", LABELING_CONFIG.encode()

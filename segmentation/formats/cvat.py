"""CVAT for images 1.1: one XML file with polygons, ellipses and brush masks."""

from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO
from xml.etree.ElementTree import Element, SubElement, tostring

from defusedxml.ElementTree import iterparse

from segmentation.errors import InputError
from segmentation.formats.drawing import (
    LESION,
    LONGEST_CLASS_NAME,
    NO_LESION,
    Drawing,
    Ellipse,
    Polygon,
    Region,
    RowRuns,
)
from segmentation.formats.listing import Annotated, Listing, split_of
from segmentation.formats.parsing import check_depth, content_of
from segmentation.formats.rle import runs_of
from segmentation.formats.writing import About, Files, Sample, Spool
from segmentation.io.entries import Entry
from segmentation.lesions.pictures import lesion_box

TOOL = "CVAT"
_OUTLINES = ("polygon", "ellipse", "mask")
_OTHER_SHAPES = {
    "box": "boxes",
    "polyline": "polylines",
    "points": "points",
    "cuboid": "cuboids",
    "skeleton": "skeletons",
}


def read(listing: Listing, entry: Entry) -> None:
    content = content_of(entry)
    if b"<annotations" in content:
        listing.take(entry, TOOL, [_annotated(image) for image in _images(content)])
    elif b"<bndbox" in content and not any("/Segmentation" in f"/{each.path}" for each in listing.entries):
        raise InputError("This Pascal VOC file has boxes alone, which give no outline. Export polygons or masks.")


def _images(content: bytes) -> Iterator[Element]:
    depth = 0
    for event, element in iterparse(BytesIO(content), ("start", "end")):
        depth += 1 if event == "start" else -1
        check_depth(depth)
        if event == "end" and depth == 1:
            if element.tag == "track":
                raise InputError('This is "CVAT for video", which is not read. Export "CVAT for images".')
            if element.tag == "image":
                yield element
            element.clear()


def _annotated(image: Element) -> Annotated:
    shapes = [(each.tag, dict(each.attrib)) for each in image if each.tag in _OUTLINES]
    canvas = int(image.attrib["height"]), int(image.attrib["width"])
    return Annotated(
        image.attrib["name"],
        partial(_draw, shapes, canvas),
        outlined=bool(shapes) or any(tag.get("label") == NO_LESION for tag in image.findall("tag")),
        size=sum(len(text) for _, shape in shapes for text in shape.values()),
        unread={_OTHER_SHAPES[each.tag] for each in image if each.tag in _OTHER_SHAPES},
        split=split_of(image.get("subset", "")),
    )


def _draw(shapes: list[tuple[str, dict[str, str]]], canvas: tuple[int, int]) -> Drawing:
    return Drawing([_region(*each) for each in sorted(shapes, key=lambda each: int(each[1].get("z_order", 0)))], canvas)


def _region(kind: str, shape: dict[str, str]) -> Region:
    label = shape.get("label", LESION)[:LONGEST_CLASS_NAME]
    if kind == "polygon":
        return Polygon([float(text) for text in shape["points"].replace(";", ",").split(",")], label=label)
    if kind == "ellipse":
        x, y, across, down = (float(shape[name]) for name in ("cx", "cy", "rx", "ry"))
        return Ellipse((x, y), (across, down), float(shape.get("rotation", 0)), label=label)
    top, left, height, width = (round(float(shape[name])) for name in ("top", "left", "height", "width"))
    return RowRuns([int(text) for text in shape["rle"].split(",")], top, left, (height, width), label=label)


def write(samples: Iterable[Sample], about: About) -> Files:
    """Write brush masks, which hold holes and pieces exactly."""
    with Spool() as images:
        for number, sample in enumerate(samples):
            subset = sample.split or "default"
            yield from sample.photo_in(f"images/{subset}")
            height, width = map(str, sample.shape)
            image = Element("image", id=str(number), name=sample.file_name, subset=subset, width=width, height=height)
            source = "auto" if about.method else "manual"
            if sample.mask is not None and sample.mask.any():
                rows, columns = box = lesion_box(sample.mask)
                place = {
                    "left": columns.start,
                    "top": rows.start,
                    "width": columns.stop - columns.start,
                    "height": rows.stop - rows.start,
                }
                mask = SubElement(image, "mask", label=LESION, source=source, occluded="0", z_order="0")
                mask.attrib |= {name: str(value) for name, value in place.items()}
                mask.set("rle", ", ".join(map(str, runs_of(sample.mask[box]).tolist())))
            elif sample.mask is not None:
                SubElement(image, "tag", label=NO_LESION, source=source)
            images.write(tostring(image, "utf-8") + b"\n")
        labels = "".join(
            f"<label><name>{name}</name><type>{kind}</type><attributes/></label>"
            for name, kind in ((LESION, "any"), (NO_LESION, "tag"))
        )
        head = (
            '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n'
            f"<meta><project><labels>{labels}</labels></project></meta>\n"
        )
        yield "annotations.xml", images.between(head.encode(), b"</annotations>\n")

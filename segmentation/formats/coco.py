"""COCO: a file for each split, with polygons or either kind of RLE, and a model's list of results."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from segmentation.errors import InputError
from segmentation.formats.drawing import LESION, LONGEST_CLASS_NAME, ColumnRuns, Drawing, Polygon, Region
from segmentation.formats.listing import Annotated, Listing, split_of
from segmentation.formats.parsing import decode, is_list, json_of
from segmentation.formats.polygons import exact_polygons
from segmentation.formats.writing import About, Files, Sample, Spool
from segmentation.io.entries import Entry
from segmentation.lesions.pictures import lesion_box

TOOL = "COCO"
_RESULTS = "COCO results"
_NOT_EMPTY = re.compile(rb"[1-9]")


class _Image(msgspec.Struct):
    id: int | str
    file_name: str
    width: int | None = None
    height: int | None = None
    no_lesion: bool = False


class _Annotation(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: int | str | None = None
    segmentation: msgspec.Raw = msgspec.Raw()
    """Left as text until its mask is wanted: as numbers, a large file's polygons would fill gigabytes."""
    score: float | None = None
    file_name: str = ""


class _Category(msgspec.Struct):
    id: int | str
    name: str


class _File(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation] = []
    categories: list[_Category] = []


class _Rle(msgspec.Struct):
    size: tuple[int, int]
    counts: list[int] | str


_SEGMENTATION = msgspec.json.Decoder(list[list[float] | float] | _Rle, strict=False)


def recognises(content: bytes) -> bool:
    if is_list(content):
        return b'"image_id"' in content and b'"category_id"' in content
    return b'"category_id"' in content or (b'"file_name"' in content and b'"images"' in content)


def read(listing: Listing, entry: Entry, content: bytes) -> None:
    """Files are kept until all are seen, since a model's results name their images through another file."""
    if is_list(content):
        listing.deferred[_RESULTS].append((entry, decode(content, list[_Annotation])))
    else:
        listing.deferred[TOOL].append((entry, decode(content, _File)))


def take_all(listing: Listing, truth: Listing) -> None:
    """Take the COCO files of the listing: the results if predictions are wanted, and else the annotations."""
    files: list[tuple[Entry, _File]] = listing.deferred[TOOL]
    results: list[tuple[Entry, list[_Annotation]]] = listing.deferred[_RESULTS]
    use_results = bool(results) and (listing.predicted or not any(file.annotations for _, file in files))
    for entry, file in files:
        with listing.reading(entry):
            if use_results:
                listing.pass_over(entry, "It names the images of the results; its own annotations were not used.")
            else:
                listing.take(entry, TOOL, _annotated(file, split_of(posixpath.basename(entry.path))))
    for entry in truth.with_suffix(".json") if use_results and not files else ():
        with truth.reading(entry):
            if recognises(content := json_of(entry)):
                read(truth, entry, content)
    for entry, annotations in results:
        with listing.reading(entry):
            if use_results:
                listing.take(entry, TOOL, _annotated(*_with_images(entry, annotations, files or truth.deferred[TOOL])))
            else:
                listing.pass_over(entry, "A model's results: import them as predictions.")


def _with_images(entry: Entry, annotations: list[_Annotation], files: list[tuple[Entry, _File]]) -> tuple[_File, str]:
    wanted = {str(each.image_id) for each in annotations}
    fitting = [(other, file) for other, file in files if wanted <= {str(image.id) for image in file.images}]
    if len(fitting) > 1 and (split := split_of(entry.path)):
        fitting = [(other, file) for other, file in fitting if split_of(other.path) == split] or fitting
    if len(fitting) == 1:
        other, file = fitting[0]
        return _File(file.images, annotations, file.categories), split_of(posixpath.basename(other.path))
    # A bare number is never taken for a file's name: it is far more often a place in a list.
    names = {each.image_id: each.file_name or each.image_id for each in annotations}
    if all(isinstance(name, str) and not name.isdecimal() for name in names.values()):
        return _File([_Image(key, str(name)) for key, name in names.items()], annotations), ""
    raise InputError(
        f"These COCO results give their images by number, and {'several files' if fitting else 'no file'} here "
        "can name them all. Bring the one annotation file that the model was evaluated on, with the results."
    )


def _annotated(file: _File, split: str) -> list[Annotated]:
    by_image: dict[str, list[_Annotation]] = {str(image.id): [] for image in file.images}
    if len(by_image) < len(file.images):
        raise InputError("Two images of this COCO file have the same id, so their annotations cannot be told apart.")
    for annotation in file.annotations:
        if str(annotation.image_id) not in by_image:
            raise InputError(f"An annotation is of image {annotation.image_id}, which this COCO file does not list.")
        by_image[str(annotation.image_id)].append(annotation)
    names = {str(category.id): category.name[:LONGEST_CLASS_NAME] for category in file.categories}
    found = []
    for image, annotations in zip(file.images, by_image.values(), strict=True):
        outlines = [each for each in annotations if _NOT_EMPTY.search(each.segmentation)]
        found.append(
            Annotated(
                image.file_name,
                partial(_draw, image, outlines, names),
                outlined=bool(outlines) or image.no_lesion,
                size=sum(len(each.segmentation) + 32 for each in outlines),
                unread=["boxes"] * (len(outlines) < len(annotations)),
                split=split,
            )
        )
    return found


def _draw(image: _Image, annotations: list[_Annotation], names: dict[str, str]) -> Drawing:
    regions: list[Region] = []
    sizes = set()
    for each in annotations:
        label = names.get(
            str(each.category_id), LESION if each.category_id is None else str(each.category_id)[:LONGEST_CLASS_NAME]
        )
        shape = _SEGMENTATION.decode(each.segmentation)
        if isinstance(shape, _Rle):
            sizes.add(shape.size)
            regions.append(ColumnRuns(shape.counts, label=label, score=each.score))
        else:
            # Some writers leave out the outer list.
            rings: Any = shape if isinstance(shape[0], list) else [shape]
            regions += (Polygon(ring, label=label, score=each.score) for ring in rings)
    canvas = (image.height, image.width) if image.height and image.width else None
    if len(sizes | ({canvas} if canvas and any(isinstance(each, Polygon) for each in regions) else set())) > 1:
        raise InputError("The photo's annotations were made at different sizes.")
    return Drawing(regions, sizes.pop() if sizes else canvas, upright=False)


def write(samples: Iterable[Sample], about: About) -> Files:
    """Write exact polygons, which every reader of COCO takes; many take RLE only for crowds."""
    with ExitStack() as stack:
        splits: dict[str, list[Spool]] = defaultdict(lambda: [stack.enter_context(Spool()) for _ in range(2)])
        for sample in samples:
            assert sample.mask is not None
            split = sample.short_split
            yield from sample.photo_in(f"images/{split}")
            images, annotations = splits[split]
            image = {
                "id": sample.id,
                "file_name": sample.file_name,
                "width": sample.shape[1],
                "height": sample.shape[0],
            }
            polygons = exact_polygons(sample.mask)
            images.add_json(image if polygons else image | {"no_lesion": True})
            if polygons:
                rows, columns = lesion_box(sample.mask)
                annotations.add_json(
                    {
                        "id": sample.id,
                        "image_id": sample.id,
                        "category_id": 1,
                        "iscrowd": 0,
                        "area": int(np.count_nonzero(sample.mask)),
                        "bbox": [columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start],
                        "segmentation": [polygon.ravel().tolist() for polygon in polygons],
                    }
                )
        head = {
            "info": {"description": about.title, "contributor": about.source},
            "licenses": [{"id": 1, "name": about.licence}] * bool(about.licence),
            "categories": [{"id": 1, "name": LESION, "supercategory": LESION}],
        }
        for split, (images, annotations) in splits.items():
            start = images.between(msgspec.json.encode(head)[:-1] + b',\n"images":[', b'],\n"annotations":[')
            yield f"annotations/instances_{split}.json", chain(start, annotations.between(tail=b"]}\n"))

"""Crops, polygons and measurements of many cases' lesions, as streams."""

import json
from collections.abc import Iterator
from pathlib import PurePosixPath

from django.db.models import QuerySet

from lesionweb.datasets.cases import case_photo, case_pixels
from lesionweb.datasets.filters import CaseFilter
from lesionweb.datasets.models import Case, Dataset
from lesionweb.datasets.models.masks import StoredMask
from lesionweb.datasets.responses import zip_stream
from lesionweb.evaluation.models import Result
from segmentation.arrays import resize_mask
from segmentation.lesions.coco import coco_annotation
from segmentation.lesions.pictures import crop_lesion, encode_png
from segmentation.spreadsheets import csv_bytes, csv_stream

type Outlines = Iterator[tuple[Case, StoredMask | None, str]]
"""Each case with its mask, or with the reason that it has none."""

NO_LESION = "No lesion found."


def references_of(dataset: Dataset, case_filter: CaseFilter) -> Outlines:
    cases = case_filter.apply(dataset.cases.select_related("reference").defer("reference__outline"))
    for case in cases.order_by("name").iterator():
        yield case, case.reference, "" if case.reference else "No reference."


def predictions_of(results: QuerySet[Result], case_filter: CaseFilter) -> Outlines:
    rows = case_filter.apply(results, via="run_case").select_related("run_case__case", "prediction")
    for result in rows.defer("prediction__outline").order_by("run_case").iterator():
        yield result.run_case.case, result.prediction, result.error


def crops_zip(outlines: Outlines, *, margin: float, blank: bool) -> Iterator[bytes]:
    def files() -> Iterator[tuple[str, bytes]]:
        left_out = []
        for case, stored, reason in outlines:
            crop = crop_lesion(case_pixels(case), stored.read(), margin=margin, blank=blank) if stored else None
            if crop is None:
                left_out.append((case.name, reason or NO_LESION))
            else:
                yield f"{case.name}_crop.png", encode_png(crop)
        if left_out:
            yield "left_out.csv", csv_bytes(["case", "reason"], left_out)

    return zip_stream(files())


def measurements_csv(outlines: Outlines, dataset: Dataset) -> Iterator[bytes]:
    from segmentation.lesions.measurements import MEASUREMENTS, measure_lesion

    def row(case: Case, stored: StoredMask | None, reason: str) -> list[object]:
        mm = case.mm_per_pixel or dataset.mm_per_pixel
        found = {}
        if stored:
            mask = resize_mask(stored.read(), (case.height, case.width))
            found = measure_lesion(case_photo(case).pixels, mask, scale=mm or 1)
        values = (None if (value := found.get(key)) is None else round(value, 4) for key in MEASUREMENTS)
        return [case.name, "mm" if mm else "px", *values, reason or ("" if found.get("area") else NO_LESION)]

    return csv_stream(["case", "unit", *MEASUREMENTS, "note"], (row(*each) for each in outlines))


def coco_json(outlines: Outlines, description: str) -> Iterator[bytes]:
    head = {"info": {"description": description}, "categories": [{"id": 1, "name": "lesion"}]}
    yield f'{json.dumps(head)[:-1]}, "annotations": ['.encode()
    images, separator = [], ""
    for case, stored, _ in outlines:
        name = case.name + PurePosixPath(case.photo.name).suffix
        images.append({"id": case.pk, "file_name": name, "width": case.width, "height": case.height})
        if stored and (shape := coco_annotation(resize_mask(stored.read(), (case.height, case.width)))):
            annotation = {"id": case.pk, "image_id": case.pk, "category_id": 1, "iscrowd": 0} | shape
            yield f"{separator}{json.dumps(annotation, separators=(',', ':'))}".encode()
            separator = ",\n"
    yield f'], "images": {json.dumps(images)}}}'.encode()

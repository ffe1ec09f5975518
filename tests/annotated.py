"""Made-up annotation files, and what the readers make of them."""

import json
from io import BytesIO

import numpy as np
import pydicom
from PIL import Image

from segmentation.formats import expand
from segmentation.formats.drawing import rasterise
from segmentation.formats.writing import About, Sample
from segmentation.io.entries import Entry
from segmentation.io.questions import Reading
from segmentation.synthetic import draw_lesion

SHAPE = (96, 128)
PIXELS, LESION = draw_lesion(0, SHAPE)


def box(top, bottom, left, right, shape=SHAPE):
    mask = np.zeros(shape, bool)
    mask[top:bottom, left:right] = True
    return mask


SQUARE = box(10, 40, 20, 70)
CORNERS = [[20, 10], [70, 10], [70, 40], [20, 40]]
ISLANDS = (SQUARE & ~box(20, 30, 30, 50)) | box(23, 26, 35, 40) | box(80, 96, 100, 128) | box(0, 1, 0, 1)
"""A hole with a piece inside it, a piece in a corner, and a single pixel."""


def encoded(pixels, kind="PNG", **options):
    file = BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def entries_of(files):
    def entry(path, content):
        content = content if isinstance(content, bytes | str) else json.dumps(content)
        content = content.encode() if isinstance(content, str) else content
        return Entry(path, len(content), lambda: (chunk for chunk in [content]))

    return [entry(*each) for each in files.items()]


def listed(files, **options):
    return expand(entries_of(files), **options)


def declared(entries, role):
    return [entry for entry in entries if entry.declared and entry.declared.role == role]


def classes(entry, photo=SHAPE, orientation=1, **answers):
    return rasterise(entry.read(), photo, orientation, Reading(**answers))


def masks_in(files, **options):
    """Each photo's path, with all its classes as one mask."""
    entries = listed(files, **options)
    assert not problems(entries)
    return {each.declared.photo: np.any(list(classes(each).values()), axis=0) for each in declared(entries, "mask")}


def problems(entries):
    return {entry.path: entry.problem for entry in entries if entry.problem}


def written(module, masks, splits=(), method=""):
    """Write a sample for each mask, named by its key, and return the files."""
    splits = dict(zip(masks, splits, strict=False))
    samples = [
        Sample(number, name, ".png", SHAPE, encoded(PIXELS), mask, splits.get(name, ""))
        for number, (name, mask) in enumerate(masks.items(), 1)
    ]
    files = module.write(samples, About("Synthetic", method=method))
    return {path: content if isinstance(content, bytes) else b"".join(content) for path, content in files}


def unpack(files, folder):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def coco_file(*segmentations, name="a.png", size=SHAPE, categories=("lesion",)):
    return {
        "images": [{"id": 7, "file_name": name, "height": size[0], "width": size[1]}],
        "annotations": [
            {"id": number, "image_id": 7, "category_id": number % len(categories), "segmentation": each}
            for number, each in enumerate(segmentations)
        ],
        "categories": [{"id": number, "name": each} for number, each in enumerate(categories)],
    }


def dicom_file(pixels=PIXELS, colours="RGB", *, jpeg=None, patient="MRN-SECRET", **elements):
    """Written by pydicom. Every value that names the patient holds SECRET."""
    dataset, file = pydicom.Dataset(), BytesIO()
    dataset.SOPClassUID = pydicom.uid.DermoscopicPhotographyImageStorage
    dataset.PatientName, dataset.PatientID, dataset.PatientBirthDate = "SECRET^Made Up", patient, "19010203"
    dataset.set_pixel_data(pixels, colours, 8 * pixels.itemsize)
    if jpeg:
        dataset.file_meta.TransferSyntaxUID = pydicom.uid.JPEGBaseline8Bit
        dataset.PixelData = pydicom.encaps.encapsulate([jpeg])
    dataset.update(elements)
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()

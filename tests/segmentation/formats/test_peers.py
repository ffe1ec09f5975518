"""Other implementations read our files, and we read theirs."""

import json

import numpy as np
import pytest
import supervision
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from label_studio_sdk.converter import brush
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO

from segmentation.formats import coco, label_studio, labelme, yolo
from tests.annotated import (
    ISLANDS,
    LESION,
    PIXELS,
    SHAPE,
    classes,
    coco_file,
    declared,
    encoded,
    listed,
    masks_in,
    problems,
    unpack,
    written,
)
from tests.made_up import jaccard

pytestmark = pytest.mark.filterwarnings("ignore:::pycocotools", "ignore:Loading COCO polygon")
Dataset = supervision.DetectionDataset
NEAR = 0.94
"""supervision puts a pixel's centre at whole coordinates, which costs half a pixel all round this small lesion."""


def test_pycocotools_reads_our_coco(tmp_path):
    unpack(written(coco, {"a": LESION, "b": ISLANDS}), tmp_path)
    peer = COCO(tmp_path / "annotations/instances_default.json")
    for annotation, mask in zip(peer.anns.values(), (LESION, ISLANDS), strict=True):
        rle = peer.annToRLE(annotation)
        assert np.array_equal(peer.annToMask(annotation), mask)
        assert (annotation["area"], annotation["bbox"]) == (coco_masks.area(rle), coco_masks.toBbox(rle).tolist())


@given(arrays(bool, (8, 8)))
def test_we_read_the_rle_of_pycocotools(coarse):
    mask = coarse.repeat(12, axis=0).repeat(16, axis=1)
    counts = coco_masks.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()
    assert np.array_equal(masks_in({"a.json": coco_file({"size": SHAPE, "counts": counts})})["a.png"], mask)


@pytest.mark.parametrize("scale", [1, 8])
@given(st.lists(st.tuples(st.integers(-2000, 15000), st.integers(-2000, 12000)), min_size=3, max_size=9, unique=True))
def test_any_polygon_is_filled_as_pycocotools_fills_it(scale, corners):
    polygon = (np.ravel(corners) * scale / 100).tolist()
    size = SHAPE[0] * scale, SHAPE[1] * scale
    theirs = coco_masks.decode(coco_masks.frPyObjects([polygon], *size)[0])
    (entry,) = declared(listed({"a.json": coco_file([polygon], size=size)}), "mask")
    assert np.array_equal(classes(entry, size).popitem()[1], theirs)


def test_label_studio_reads_our_brush():
    (task,) = json.loads(written(label_studio, {"a": ISLANDS})["tasks.json"])
    results = [each | each["value"] for each in task["annotations"][0]["result"]]
    assert np.array_equal(brush.decode_from_annotation("label", results)["label-lesion-0"], 255 * ISLANDS)


def test_we_read_label_studios_brush_and_its_pngs(tmp_path):
    value = {"format": "rle", "rle": brush.mask2rle(ISLANDS.astype(np.uint8) * 255), "brushlabels": ["Mole"]}
    result = {"type": "brushlabels", "from_name": "tag", "original_width": 128, "original_height": 96, "value": value}
    task = {"id": 4, "data": {"image": "/data/upload/1/12345678-a.png"}}
    whole = task | {"annotations": [{"result": [result]}]}
    for kind in ("png", "numpy"):
        brush.save_brush_images_from_annotation(4, 9, 1, "tag", [result | value], tmp_path, kind)
    pngs = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    for files in ({"p.json": [whole]}, {"p.json": [task]} | pngs, {"p.json": [whole]} | pngs):
        (entry,) = declared(entries := listed(files), "mask")
        assert (entry.declared.photo, problems(entries)) == ("a.png", {})
        assert np.array_equal(classes(entry)["Mole"], ISLANDS)
    assert ["Export the project as JSON too" in each for each in problems(listed(pngs)).values()] == [True]


@pytest.mark.parametrize(
    ("module", "load", "paths"),
    [
        (coco, Dataset.from_coco, ["images/default", "annotations/instances_default.json"]),
        (yolo, Dataset.from_yolo, ["images/default", "labels/default", "data.yaml"]),
        (labelme, Dataset.from_labelme, ["images", "images"]),
    ],
)
def test_supervision_reads_ours(tmp_path, module, load, paths):
    unpack(written(module, {"a": LESION}), tmp_path)
    dataset = load(*(str(tmp_path / path) for path in paths), force_masks=True)
    (detections,) = dataset.annotations.values()
    assert dataset.classes == ["lesion"]
    assert jaccard(np.any(detections.mask, axis=0), LESION) > NEAR


@pytest.mark.parametrize(
    ("save", "paths"),
    [
        (Dataset.as_coco, ["images", "annotations.json"]),
        (Dataset.as_yolo, ["images", "labels", "data.yaml"]),
        (Dataset.as_labelme, ["images", "annotations"]),
    ],
)
def test_we_read_supervisions(tmp_path, save, paths):
    (photo := tmp_path / "a.png").write_bytes(encoded(PIXELS))
    found = supervision.Detections(supervision.mask_to_xyxy(LESION[None]), LESION[None], class_id=np.array([1]))
    out = tmp_path / "out"
    save(Dataset(["hair", "mole"], [str(photo)], {str(photo): found}), *(str(out / path) for path in paths))
    files = {file.relative_to(out).as_posix(): file.read_bytes() for file in out.rglob("*.*")}
    (entry,) = declared(listed(files), "mask")
    assert entry.declared.photo == "images/a.png"
    assert jaccard(classes(entry)["mole"], LESION) > NEAR

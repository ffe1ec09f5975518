import base64
import json
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from segmentation.errors import InputError
from segmentation.formats import nnunet
from segmentation.io.questions import Question
from tests.annotated import (
    CORNERS,
    PIXELS,
    SHAPE,
    SQUARE,
    box,
    classes,
    coco_file,
    declared,
    encoded,
    entries_of,
    listed,
    masks_in,
    problems,
    written,
)
from tests.made_up import jaccard

FLAT = np.ravel(CORNERS).tolist()
YOLO_LINE = "1 " + " ".join(map(str, (np.array(CORNERS) / (128, 96)).ravel()))
ROWS, COLUMNS = np.indices(SHAPE) + 0.5


def cvat_file(shapes, doctype=""):
    return f'{doctype}<annotations><image name="a.png" width="128" height="96">{shapes}</image></annotations>'


def labelme_file(*shapes, **fields):
    shapes = [{"label": "lesion", "shape_type": kind, "points": points} | more for kind, points, more in shapes]
    return {"shapes": shapes, "imagePath": "a.png", "imageHeight": 96, "imageWidth": 128} | fields


def studio_result(**value):
    value = value or {"points": (np.array(CORNERS) / (1.28, 0.96)).tolist(), "polygonlabels": ["lesion"]}
    return {"from_name": "label", "original_width": 128, "original_height": 96, "value": value}


def studio_file(*annotations, image="/data/upload/3/0a1b2c3d-a.png"):
    return [{"id": 1, "data": {"image": image}, "annotations": list(annotations)}]


SQUARES = {
    "coco runs": {"a.json": coco_file({"size": SHAPE, "counts": [20 * 96 + 10, *[30, 66] * 49, 30, 58 * 96 + 56]})},
    "coco without the outer list": {"a.json": coco_file(FLAT)},
    "coco at half size": {"a.json": coco_file([[each / 2 for each in FLAT]], size=(48, 64))},
    "coco with a byte-order mark": {"a.json": "\ufeff" + json.dumps(coco_file([FLAT], name="C:\\data\\a.png"))},
    "cvat polygon": {"a.xml": cvat_file('<polygon label="x" points="20,10;70,10;70,40;20,40"/><box label="x"/>')},
    "cvat brush": {"a.xml": cvat_file('<mask label="x" rle="50, 1500" left="20" top="9" width="50" height="31"/>')},
    "labelme from windows": {"j/a.json": labelme_file(("polygon", CORNERS, {}), imagePath="..\\images\\a.png")},
    "labelme mask": {
        "a.json": labelme_file(
            ("mask", [[20, 10], [69, 39]], {"mask": base64.b64encode(encoded(np.ones((30, 50), np.uint8))).decode()})
        )
    },
    "label studio upload": {"p.json": studio_file({"result": [studio_result()]})},
    "label studio local file": {
        "p.json": studio_file({"result": [studio_result()]}, image="/data/local-files/?d=lab%2Fa.png")
    },
    "label studio json-min": {
        "p.json": [{"image": "s3://b/a.png", "id": 1, "label": [studio_result() | studio_result()["value"]]}]
    },
    "yolo": {"labels/a.txt": YOLO_LINE + "\r\n\r\n"},
    "yolo from label studio": {"labels/0a1b2c3d-a.txt": YOLO_LINE, "classes.txt": "hair\nlesion\n"},
}


@pytest.mark.parametrize("name", SQUARES)
def test_every_way_to_draw_a_square(name):
    ((photo, mask),) = masks_in(SQUARES[name] | {"images/a.png": b""}).items()
    assert photo == "images/a.png" or (photo, name) == ("images/a", "yolo from label studio")
    assert np.array_equal(mask, SQUARE)


def test_circles_and_turned_ellipses():
    circle = masks_in({"a.json": labelme_file(("circle", [[60, 50], [78, 74]], {}))})["a.png"]
    assert jaccard(circle, np.hypot(COLUMNS - 60, ROWS - 50) < 30) > 0.99
    along, across = (COLUMNS - 64 + ROWS - 48) / 2**0.5, (ROWS - 48 - COLUMNS + 64) / 2**0.5
    for files in (
        {"a.xml": cvat_file('<ellipse label="x" cx="64" cy="48" rx="32" ry="24" rotation="45"/>')},
        {"a.json": studio_file({"result": [studio_result(x=50, y=50, radiusX=25, radiusY=25, rotation=45)]})},
    ):
        assert jaccard(masks_in(files)["a.png"], np.hypot(along / 32, across / 24) < 1) > 0.99


def test_background_drawn_on_top_makes_a_hole():
    hole = '<polygon label="background" z_order="1" points="30,20;50,20;50,30;30,30"/>'
    found = masks_in({"a.xml": cvat_file(hole + '<polygon label="x" z_order="0" points="20,10;70,10;70,40;20,40"/>')})
    assert np.array_equal(found["a.png"], SQUARE & ~box(20, 30, 30, 50))


def test_classes_keep_their_names():
    (entry,) = declared(listed({"a.json": coco_file([FLAT], [[0, 0, 9, 0, 9, 9]], categories=("mole", "ink"))}), "mask")
    assert list(classes(entry)) == ["mole", "ink"]


def test_drawing_on_a_photo_before_its_rotation_is_turned_and_a_half_turn_is_asked_about():
    (entry,) = declared(listed({"a.json": coco_file([FLAT])}), "mask")
    assert np.array_equal(classes(entry, (128, 96), 6)["lesion"], np.rot90(SQUARE, -1))
    with pytest.raises(Question, match="rotation"):
        classes(entry, SHAPE, 3)
    assert np.array_equal(classes(entry, SHAPE, 3, drawn_on="stored")["lesion"], np.rot90(SQUARE, 2))
    (entry,) = declared(listed({"labels/a.txt": YOLO_LINE}), "mask")
    assert np.array_equal(classes(entry, SHAPE, 3)["1"], SQUARE)


def truth_and_results():
    truth = coco_file([FLAT])
    truth["images"].append({"id": 8, "file_name": "b.png", "width": 128, "height": 96})
    results = [
        {"image_id": 7, "category_id": 0, "segmentation": [FLAT], "score": 0.9},
        {"image_id": 7, "category_id": 0, "segmentation": [[0, 0, 9, 0, 9, 9, 0, 9]], "score": 0.3},
    ]

    return truth, results


def test_results_are_named_through_the_annotations_and_cut_at_their_scores():
    truth, results = truth_and_results()
    for files, beside in (({"r.json": results, "t.json": truth}, {}), ({"r.json": results}, {"t.json": truth})):
        first, second = declared(listed(files, predicted=True, truth=entries_of(beside)), "mask")
        assert (first.path, second.declared.photo) == ("r.json/a.png", "b.png")
        assert np.array_equal(classes(first)["lesion"], SQUARE)
        assert np.array_equal(classes(first, threshold=0.2)["lesion"], SQUARE | box(0, 9, 0, 9))
        assert not classes(second)[""].any()


def test_results_that_nothing_names_are_refused():
    _, results = truth_and_results()
    assert "by number" in problems(listed({"r.json": results, "7.png": b""}, predicted=True))["r.json"]


def test_results_are_never_taken_for_references():
    truth, results = truth_and_results()
    assert list(masks_in({"r.json": results, "t.json": truth})) == ["a.png"]


def test_namesakes_in_two_splits_keep_their_own_photos():
    files = {f"annotations/instances_{split}2017.json": coco_file([FLAT]) for split in ("train", "val")}
    assert list(masks_in(files | {"val2017/a.png": b"", "train2017/a.png": b""})) == [
        "train2017/a.png",
        "val2017/a.png",
    ]


def test_labelme_photo_inside_the_json_is_used_unless_it_is_there_as_a_file():
    file = labelme_file(("polygon", CORNERS, {}), imageData=base64.b64encode(encoded(PIXELS)).decode())
    (photo,) = declared(entries := listed({"a.json": file}), "photo")
    assert (photo.read(), photo.declared.name) == (encoded(PIXELS), "a")
    assert declared(entries, "mask")[0].declared.photo == photo.path
    assert [each.path for each in declared(listed({"a.json": file, "a.png": b""}), "photo")] == ["a.png"]


def test_label_studio_annotators_become_raters_and_skipped_tasks_give_nothing():
    first, second = ({"completed_by": who, "result": [studio_result()]} for who in (1, {"email": "b@lab.example"}))
    skipped = {"completed_by": 3, "was_cancelled": True}
    entries = declared(listed({"p.json": studio_file(first, second, skipped)}), "mask")
    assert [each.declared.rater for each in entries] == ["annotator 1", "b@lab.example"]
    assert [each.declared.rater for each in declared(listed({"p.json": studio_file(first)}), "mask")] == [""]


def test_roboflow_layout_gets_its_names_and_splits_back():
    stem, yaml = f"a_jpg.rf.{'5e' * 16}", "train: ../train/images\nval: ../valid/images\nnames: [hair, no]"
    entries = listed({f"valid/images/{stem}.jpg": b"", f"valid/labels/{stem}.txt": YOLO_LINE, "data.yaml": yaml})
    (photo,), (mask,) = declared(entries, "photo"), declared(entries, "mask")
    assert (photo.declared.name, photo.declared.split, mask.declared.photo) == ("a", "validation", photo.path)
    assert list(classes(mask)) == ["no"]
    assert list(masks_in({f"labels/{stem}.txt": YOLO_LINE})) == ["images/a"]


def test_nnunet_names_splits_and_channels():
    files = written(nnunet, {"a": SQUARE, "b": SQUARE, "c": SQUARE}, ["train", "validation", "test"])
    assert np.array_equal(Image.open(BytesIO(files["Dataset001_Synthetic/labelsTr/a.png"])), SQUARE)
    files |= {f"Dataset001_Synthetic/imagesTr/a_000{n}.png": encoded(PIXELS[..., n]) for n in range(3)}
    entries = listed(files)
    photos = {each.declared.name: each for each in declared(entries, "photo")}
    assert [photos[name].declared.split for name in "abc"] == ["train", "validation", "test"]
    assert np.array_equal(Image.open(BytesIO(photos["a"].read())), PIXELS)
    masks = [(each.declared.photo, each.declared.labels) for each in declared(entries, "mask")]
    assert masks == [(photos[name].path, (("1", "lesion"),)) for name in "abc"]


def test_other_files_are_left_alone():
    files = {
        "ISIC_1.json": {"name": "ISIC_1", "meta": {"notes": "[[[" * 99 + '\\"'}},
        "labels/diagnoses.txt": "image,dx\na,nevus\n",
        "config.yaml": "epochs: 3",
        "Info.xml": "<info/>",
    }
    assert [(each.declared, each.problem) for each in listed(files)] == [(None, "")] * len(files)


BAD = {
    "boxes alone": [
        {"a.json": coco_file([])},
        {"a.xml": cvat_file('<box label="x"/>')},
        {"a.xml": "<annotation><object><bndbox/></object></annotation>"},
        {"a.json": labelme_file(("rectangle", [[1, 1], [9, 9]], {}))},
        {"a.json": studio_file({"result": [studio_result(x=1, y=1, width=5, height=5)]})},
        {"labels/a.txt": "0 0.5 0.5 0.2 0.2"},
    ],
    "polylines alone": [{"a.xml": cvat_file('<polyline label="x" points="1,1;9,9"/>')}],
    "CVAT for video": [{"a.xml": "<annotations><track/></annotations>"}],
    "never expanded": [{"a.xml": cvat_file("&e;", '<!DOCTYPE annotations [<!ENTITY e "text">]>')}],
    "64 levels": [
        {"a.xml": cvat_file("<a>" * 99 + "</a>" * 99)},
        {"a.json": "[" * 100_000},
        {"data.yaml": "names: " + "[" * 999, "labels/a.txt": ""},
    ],
    "damaged or incomplete": [
        {"a.json": json.dumps(coco_file([FLAT]))[:-30]},
        {"a.json": coco_file([["x"] * 6, [1]])},
        {"a.xml": cvat_file("")[:-9]},
        {"a.json": labelme_file(("circle", [[1, 1]], {}))},
    ],
    "'points' is missing": [{"a.xml": cvat_file("<polygon/>")}],
    "do not add up": [
        {"a.json": coco_file({"size": SHAPE, "counts": counts})} for counts in ([5, 9], [-1, 12289], "5o", "5é")
    ]
    + [{"a.json": studio_file({"result": [studio_result(rle=[0, 0, 192, 0, 57, 27, 255])]})}],
    "over the limit": [
        {"a.json": coco_file([[0, 0, 1e12, 0, 5, 5]])},
        {"a.json": coco_file({"size": [10**6, 10**6], "counts": [1, 1]})},
    ],
    "from 0 to 1": [{"labels/a.txt": "0 20 10 70 10 70 40"}],
}


@pytest.mark.parametrize(("cause", "files"), [(cause, files) for cause, each in BAD.items() for files in each])
def test_bad_file_gets_its_cause(cause, files):
    with pytest.raises(InputError, match=cause):
        for entry in listed(files):
            entry.read()
            if declared([entry], "mask"):
                classes(entry)


def test_file_past_the_size_limit_is_refused_unread(monkeypatch):
    monkeypatch.setenv("LESIONWEB_MAX_ANNOTATIONS_MB", "0.0001")
    assert "LESIONWEB_MAX_ANNOTATIONS_MB" in problems(listed({"a.json": coco_file([FLAT])}))["a.json"]

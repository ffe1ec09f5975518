import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

from segmentation.formats import coco, cvat, label_studio, labelme, yolo
from segmentation.formats.polygons import exact_polygons, simple_polygons
from segmentation.synthetic import draw_lesion
from tests.annotated import ISLANDS, LESION, SHAPE, classes, declared, listed, masks_in, written
from tests.made_up import jaccard

MODULES = [coco, cvat, label_studio, labelme, yolo]


def rings(mask):
    return len(cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0])


@pytest.mark.parametrize("module", MODULES)
def test_masks_photos_and_splits_come_back(module):
    masks = {"plain": LESION, 'Müller & "皮肤" 1.5': ISLANDS, "empty": np.zeros(SHAPE, bool)}
    files = written(module, masks, ["train", "validation", "test"])
    entries = listed(files)
    found = {each.declared.photo: each for each in declared(entries, "mask")}
    assert list(found) == [path for path in files if path.endswith(".png")]
    plain, islands, empty = (next(iter(classes(each).values())) for each in found.values())
    assert jaccard(plain, LESION) >= (0.995 if module in (labelme, yolo) else 1)
    assert np.array_equal(islands, ISLANDS)
    assert not empty.any()
    if module is not labelme:  # Its splits are folders, which the importer reads.
        assert [each.declared.split for each in declared(entries, "photo")] == ["train", "validation", "test"]
    assert [each.path for each in entries if not each.declared] in ([], ["labeling-config.xml"])


@pytest.mark.parametrize("module", MODULES)
@given(coarse=arrays(bool, (6, 8)), specks=arrays(bool, (5, 5)))
def test_any_holes_and_pieces_survive(module, coarse, specks):
    mask = coarse.repeat(16, axis=0).repeat(16, axis=1)
    mask[14:19, 14:19] = specks
    (back,) = masks_in(written(module, {"a": mask})).values()
    assert rings(back) == rings(mask)
    assert (back ^ mask).sum() <= (0.0051 * mask.sum() if module in (labelme, yolo) else 0)


def test_a_large_lesion_gets_few_enough_corners_to_edit():
    mask = cv2.resize(draw_lesion(1)[1].astype(np.float32), (2048, 1536)) > 0.5
    assert sum(map(len, simple_polygons(mask))) < sum(map(len, exact_polygons(mask))) / 4

"""The plan, from names alone: what each file looks like is given, and nothing is read."""

import pytest

from segmentation.io.appearance import Appearance
from segmentation.io.entries import Entry
from segmentation.io.names import parse_name
from segmentation.io.plan import File, Known, make_plan
from segmentation.io.questions import Question, Reading


def outcomes(photos, masks, *, known=(), expected="dataset", **answers):
    """Map each mask to its photo's path, or to `asks` or `waits`."""
    paths = sorted([*photos, *masks])
    files = [File.of(Entry(path, size=at), Reading(**answers)) for at, path in enumerate(paths)]
    looks = {at: Appearance.PHOTO if path in photos else Appearance.DRAWN for at, path in enumerate(paths)}
    cases = [Known(path, path, [parse_name(path)]) for path in known]
    plan = make_plan(files, expected, known=cases, looks=looks)
    assert {each.path for each in plan.of_role("photo")} == set(photos)
    return {
        each.path: (each.photo.key if isinstance(each.photo, Known) else each.photo.path)
        if each.photo
        else "asks"
        if isinstance(each.problem, Question) and not each.reason
        else "waits"
        for each in plan.of_role("mask")
    }


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("imagesTr/ISIC_{n:07}_0000.png", "labelsTr/ISIC_{n:07}.png"),
        ("melanoma/ISIC_{n}_orig.jpg", "melanoma/ISIC_{n}_contour.png"),
        ("c{n}_foto.png", "c{n}_rand.png"),
        ("c{n}.png", "c{n}-drawn by Ann.png"),
        ("foto {n}.jpg", "rand {n}.png"),
        ("patient{n}/lesion.jpg", "patient{n}/lesion_mask.png"),
        ("patient{n}/foto.jpg", "patient{n}/rand.png"),
        ("p{n}/IMG_0001.jpg", "p{n}/IMG_0001_mask.png"),
        ("images/ISIC_{n:07}.jpg", "masks/{n}.png"),
        ("images/image_{n}.jpg", "masks/mask_{n}.png"),
        ("Lesion masks/c{n}.jpg", "Lesion masks/c{n}_mask.png"),
        ("labels/c{n}.png", "labels/c{n}_mask.png"),
        ("JPEGImages/c{n}.jpg", "SegmentationClass/c{n}.png"),
        ("set/scans/{n}.png", "set/drawn/{n}.png"),
        ("images/c{n}.jpg", "images/c{n}.png"),
    ],
)
@pytest.mark.parametrize("count", [4, 30])
def test_rule_is_learned_from_the_set(photo, mask, count):
    pairs = {mask.format(n=n): photo.format(n=n) for n in range(1, 7 * count, 7)}
    assert outcomes(set(pairs.values()), pairs) == pairs
    assert outcomes([], pairs, known=pairs.values()) == pairs


@pytest.mark.parametrize(
    ("photos", "mask"),
    [
        (["p1/IMG_0001.jpg"], "p2/IMG_0001_mask.png"),
        (["set/p1/ISIC_1234567.jpg"], "set/p2/ISIC_1234567_mask.png"),
        (["smith/IMG_1.jpg", "jones/IMG_2.jpg"], "jones/IMG_1_mask.png"),
        (["p1/lesion.jpg"], "p2/lesion_mask.png"),
        (["train/7.jpg"], "test/7_mask.png"),
        (["images/7_a.jpg"], "masks/7_b.png"),
        (["images/train_7.jpg"], "masks/val_7.png"),
        (["ISIC_1.jpg"], "ISIC_2_mask.png"),
    ],
)
def test_mask_whose_photo_is_absent_waits_and_takes_no_namesake(photos, mask):
    assert outcomes(photos, [mask]) == outcomes([], [mask], known=photos) == {mask: "waits"}


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("set/smith/IMG_{}.jpg", "set/jones/IMG_{}_mask.png"),
        ("c{}_left.jpg", "c{}_right_mask.png"),
        ("c{}.jpg", "c{}_2_mask.png"),
    ],
)
def test_pairs_that_might_be_of_other_photos_are_a_question(photo, mask):
    pairs = {mask.format(n): photo.format(n) for n in range(3, 8)}
    assert set(outcomes(pairs.values(), pairs).values()) == {"asks"}
    assert outcomes(pairs.values(), pairs, pairing="accept") == pairs
    assert set(outcomes(pairs.values(), pairs, pairing="reject").values()) == {"waits"}


def test_numbers_from_a_loop_are_not_taken_for_ids():
    known = [f"ISIC_{n:07}.jpg" for n in range(1, 21)]
    assert set(outcomes([], [f"{n}.png" for n in range(20)], known=known, expected="predictions").values()) == {
        "asks",
        "waits",
    }


def test_letter_case_decides_only_where_it_must():
    assert outcomes(["a.jpg", "A.jpg", "b.jpg"], ["a_mask.png", "A_mask.png", "B_mask.png"]) == {
        "a_mask.png": "a.jpg",
        "A_mask.png": "A.jpg",
        "B_mask.png": "b.jpg",
    }
    assert outcomes(["a.jpg"], ["a_mask.png", "A_mask.png"]) == {"a_mask.png": "a.jpg", "A_mask.png": "waits"}


def test_prediction_finds_its_case_in_another_split_unless_that_has_its_own():
    known = ["train/a.jpg", "train/b.jpg", "train/7.jpg"]
    found = outcomes([], ["val/a.png", "val/b.png", "train/b.png", "val/7.png"], known=known, expected="predictions")
    assert found == {
        "val/a.png": "train/a.jpg",
        "train/b.png": "train/b.jpg",
        "val/b.png": "waits",
        "val/7.png": "asks",
    }

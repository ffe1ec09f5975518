import io

import numpy as np
import pytest
from PIL import Image

from benchmarks.planted_copies import CHANGES, planted_copy
from segmentation.audit.copies import find_copies
from segmentation.audit.known_photos import TEST_COPIES, isic_name
from segmentation.audit.leaks import shared_across_splits
from segmentation.audit.spectra import miniature
from segmentation.io.pictures import read_photo
from segmentation.synthetic import KINDS, draw_lesion


def look(source):
    return miniature(read_photo(source).pixels)


def copy_of(photo, change, seed=0):
    return look(io.BytesIO(planted_copy(photo, change, np.random.default_rng(seed))))


@pytest.fixture(scope="module")
def drawn():
    return [Image.fromarray(draw_lesion(seed, (192, 256), KINDS[seed % len(KINDS)])[0]) for seed in range(28)]


def test_every_kind_of_copy_is_found_and_nothing_else(drawn):
    copies = [copy_of(drawn[place], change, place) for place, change in enumerate(CHANGES)]
    found = find_copies([*map(look, drawn), *copies])
    assert [copy[:2] for copy in found] == [(place, len(drawn) + place) for place in range(len(CHANGES))]


@pytest.mark.parametrize("turn", list(Image.Transpose))
def test_a_copy_is_found_in_every_turn(drawn, turn):
    assert len(find_copies([look(drawn[0]), look(drawn[0].transpose(turn))])) == 1


def test_each_of_many_copies_is_paired_with_every_other(drawn):
    assert len(find_copies([look(drawn[1])] * 7 + [look(drawn[2])])) == 7 * 6 / 2


def test_blank_pictures_and_a_lone_one_are_no_copies():
    blank = np.full((96, 96), 200, np.uint8)
    assert find_copies([]) == find_copies([blank]) == find_copies([blank, blank // 2]) == []


def test_training_photos_are_known_at_full_size_and_changed_and_in_test_only_the_repeats(real_data):
    for path in sorted((real_data / "isic2017-originals" / "images").glob("*.jpg"))[:8]:
        assert isic_name(look(path)) == path.stem
    for seed, path in enumerate(sorted((real_data / "isic2017" / "validation" / "images").glob("*.jpg"))[:20]):
        change = ["saved again", "resized", "mirrored", "turned", "brightened"][seed % 5]
        assert isic_name(copy_of(Image.open(path), change, seed)) == path.stem
    unseen = sorted((real_data / "isic2017" / "test" / "images").glob("*.jpg"))
    assert {path.stem for path in unseen if isic_name(look(path))} == TEST_COPIES


def test_every_case_of_a_patient_in_two_splits_is_named():
    rows = [("a", "train"), ("a", "train"), ("a", "test"), ("b", "test"), ("b", "test"), ("", "train"), ("", "test")]
    cases = [{"patient_id": patient, "split": split} for patient, split in rows]
    assert sorted(shared_across_splits(cases, "patient_id")) == [(0, 2), (1, 2)]

import pytest

from segmentation.io.names import mask_stems, parse_name
from segmentation.io.sets import find_replicates, set_label, set_path


def without_case(path):
    name = parse_name(path)
    return set_path(path, name, mask_stems(name.stem)[-1])


@pytest.mark.parametrize(
    ("path", "label"),
    [
        ("study.zip/masks_bob/a.png", "masks_bob"),
        ("bob.zip/masks/a.png", "bob/masks"),
        ("ISIC_0000001_expert.png", "expert"),
        ("IMD002/IMD002_lesion/IMD002_lesion.bmp", "lesion"),
        ("test/case7/mask.png", "mask"),
        ("7.png", "masks"),
    ],
)
def test_set_is_named_by_what_its_files_share(path, label):
    assert set_label(without_case(path)) == label


@pytest.mark.parametrize("folder", ["{}", "seed_{}", "unet-{}"])
def test_numbered_cases_are_not_confused_with_numbered_seeds(folder):
    pairs = [(seed, case) for seed in (1, 2) for case in (1, 2, 12)]
    paths = [f"out/{folder.format(seed)}/{case}.png" for seed, case in pairs]
    assert find_replicates([*map(without_case, paths)], [case for _, case in pairs]) == [
        folder.format(seed) for seed, _ in pairs
    ]

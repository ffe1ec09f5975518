"""Whatever the layout, the encodings, the missing files and the order of arrival, each reference is the right one."""

import random

import numpy as np
import pytest

from lesionweb.datasets.models import Dataset
from tests.importing import import_files
from tests.made_up import disc, mask, npy, photo, saved

LAYOUTS = [
    ("images/ISIC_{n:07}.jpg", "masks/ISIC_{n:07}_segmentation"),
    ("Lesion masks/c{n}.jpg", "Lesion masks/c{n}_mask"),
    ("p{n}/IMG_0001.jpg", "p{n}/IMG_0001_mask"),
    ("patient{n}/lesion.jpg", "patient{n}/lesion_mask"),
    ("imagesTr/c{n}_0000.png", "labelsTr/c{n}"),
    ("melanoma/c{n}_orig.jpg", "melanoma/c{n}_contour"),
    ("c{n}.jpg", "c{n}_rand"),
    ("c{n}.jpg", "c{n}"),
    ("{split}/images/{half}.jpg", "{split}/masks/{half}"),
    ("images/image_{n}.jpg", "masks/mask_{n}"),
]
ENCODINGS = [
    (".png", mask),
    (".png", lambda lesion: saved(lesion.view(np.uint8))),
    (".bmp", lambda lesion: saved(lesion, "BMP")),
    (".png", lambda lesion: saved((lesion[..., None] * (250, 50, 83)).astype(np.uint8))),
    (".tif", lambda lesion: saved(lesion * np.uint16(65535), "TIFF")),
    (".npy", npy),
]


@pytest.mark.parametrize("seed", range(20))
def test_any_order_ends_in_the_same_right_dataset(db, seed):
    rng = random.Random(seed)
    photo_path, mask_path = LAYOUTS[seed % len(LAYOUTS)]
    files, expected = {}, {}
    for n in range(1, 9):
        words = {"n": n, "half": n // 2, "split": ("train", "test")[n % 2]}
        content = photo(n, format="PNG" if photo_path.endswith(".png") else "JPEG")
        lesion, (extension, encode) = disc(radius=0.1 + 0.025 * n), rng.choice(ENCODINGS)
        missing = rng.choice(["photo", "mask"]) if n in (3, 6) else ""
        if missing != "photo":
            files[photo_path.format(**words)] = content
            expected[content] = None if missing else lesion.tobytes()
        if missing != "mask":
            files[mask_path.format(**words) + extension] = encode(lesion)
    for parts in (1, 3):
        dataset, paths = Dataset.objects.create(name=f"Synthetic {parts}"), rng.sample(list(files), len(files))
        for part in range(parts):
            import_files(dataset, {path: files[path] for path in paths[part::parts]})
        stored = [
            (case.read_photo(), case.reference and case.reference.read().tobytes()) for case in dataset.cases.all()
        ]
        assert len(stored) == len(expected) and dict(stored) == expected

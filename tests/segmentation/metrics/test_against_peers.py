import numpy as np
import pytest
from medpy.metric import binary as medpy
from PIL import Image

import segmentation

ISIC_KEYS = {"threshold_jaccard": "thresholded_jaccard"}


def load(path):
    return np.asarray(Image.open(path).convert("L")) > 127


@pytest.fixture(scope="module")
def pairs(real_data):
    """Every tenth ISIC 2017 test reference, with DSNet's published mask."""
    truths = sorted((real_data / "isic2017/test/masks").iterdir())[::10]
    predictions = sorted((real_data / "predictions/dsnet").glob("*.png"))[::10]
    return {truth.name: (load(truth), load(prediction)) for truth, prediction in zip(truths, predictions, strict=True)}


def test_metrics_agree_with_medpy_on_real_masks(pairs):
    theirs = {
        "jaccard": medpy.jc,
        "dice": medpy.dc,
        "sensitivity": medpy.sensitivity,
        "specificity": medpy.specificity,
        "precision": medpy.precision,
        "hausdorff": medpy.hd,
        "assd": medpy.assd,
    }
    outlined = [pair for pair in pairs.values() if pair[1].any()]  # MedPy refuses an empty mask.
    assert len(outlined) > 50
    for truth, prediction in outlined:
        ours = segmentation.score(truth, prediction)
        assert {key: ours[key] for key in theirs} == pytest.approx({k: f(prediction, truth) for k, f in theirs.items()})
        # MedPy pools the two directions before it takes the percentile; its own distances give our definition.
        directed = getattr(medpy, "__surface_distances")
        hd95 = max(np.percentile(directed(a, b), 95) for a, b in [(truth, prediction), (prediction, truth)])
        assert ours["hd95"] == pytest.approx(hd95)


@pytest.mark.soak
def test_means_agree_with_the_isic_scorer_on_real_masks(pairs, isic_scorer, tmp_path):
    for side, folder in enumerate(["truth", "prediction"]):
        (tmp_path / folder).mkdir()
        for name, masks in pairs.items():
            Image.fromarray(masks[side]).save(tmp_path / folder / name)
    theirs = isic_scorer(tmp_path / "truth", tmp_path / "prediction")
    ours = [segmentation.score(*masks) for masks in pairs.values()]
    assert len(theirs) == 6
    assert {key: np.mean([each[ISIC_KEYS.get(key, key)] for each in ours]) for key in theirs} == pytest.approx(theirs)

import os
import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest
from onnx import TensorProto, helper
from PIL import Image, ImageOps

import segmentation
from segmentation import InputError
from segmentation.io.pictures import read_photo
from segmentation.synthetic import draw_lesion
from segmentation.tuning import tune
from tests.onnx_models import DARK, dark_blue, model_of, saved

PHOTO = draw_lesion(1, (48, 64))[0]


def assert_same(mask, photo=PHOTO):
    expected, decided = photo[..., 2] < DARK, photo[..., 2] != DARK  # At DARK the logit is zero, but for rounding.
    assert 0.05 < expected.mean() <= 0.5
    assert np.array_equal(mask[decided], expected[decided])


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return saved(dark_blue(), tmp_path_factory.mktemp("models") / "plain.onnx")


@pytest.mark.parametrize(
    ("built", "declared"),
    [
        ({"input": "imagenet", "ending": ["Sigmoid"], "batch": "n"}, {"input": "imagenet"}),
        ({"input": "centred", "channels": 2, "bgr": True, "batch": 4}, {"input": "centred", "channels": "bgr"}),
        ({"input": "0-255", "channels": 2, "ending": ["Softmax"], "last": True, "kind": TensorProto.UINT8}, {}),
        ({"channels": 2, "ending": ["ArgMax"], "size": ("h", "w")}, {"height": 48, "width": 64}),
        ({"ending": ["Sigmoid", "Abs"]}, {}),
        ({"ending": ["Neg", "Neg"]}, {}),
    ],
)
def test_each_kind_of_graph_gives_its_own_mask(tmp_path, built, declared):
    assert_same(segmentation.segment(PHOTO, saved(dark_blue(**built), tmp_path / "m.onnx"), **declared))


def test_logits_that_lie_between_zero_and_one_are_still_logits(tmp_path):
    dark = np.full((48, 64, 3), DARK - 10, np.uint8)
    found = segmentation.predict(dark, saved(dark_blue(gain=0.001), tmp_path / "m.onnx"))
    assert found.mask.all()
    assert found.probability == pytest.approx(1 / (1 + np.exp(-0.01)), abs=1e-5)


def test_the_lesion_may_be_the_first_of_two_channels(tmp_path):
    assert_same(~segmentation.segment(PHOTO, saved(dark_blue(channels=2), tmp_path / "m.onnx"), lesion_channel=0))


def test_the_first_output_that_is_a_map_is_used(tmp_path):
    model = dark_blue()
    model.graph.node.append(helper.make_node("GlobalAveragePool", ["x"], ["classes"]))
    model.graph.output.insert(0, helper.make_empty_tensor_value_info("classes"))
    assert_same(segmentation.segment(PHOTO, saved(model, tmp_path / "m.onnx")))


def test_a_large_model_sees_detail_beyond_512_pixels(tmp_path):
    stripes = np.full((600, 800, 3), 200, np.uint8)
    stripes[:, ::2] = 20
    Image.fromarray(stripes).save(tmp_path / "stripes.png")
    model = saved(dark_blue(size=(600, 800)), tmp_path / "m.onnx")
    assert_same(segmentation.segment(tmp_path / "stripes.png", model), stripes)


def test_the_model_is_given_what_pillow_or_opencv_would_give_it(plain):
    photo = draw_lesion(2, (300, 200))[0]
    image, bilinear = Image.fromarray(photo), Image.Resampling.BILINEAR
    for declared, expected in [
        ({}, image.resize((64, 48), bilinear)),
        ({"resize": "opencv"}, cv2.resize(photo, (64, 48))),
        ({"fit": "pad"}, ImageOps.pad(image, (64, 48), bilinear)),
        ({"fit": "pad-corner"}, ImageOps.pad(image, (64, 48), bilinear, centering=(0, 0))),
    ]:
        found = segmentation.predict(photo, plain, **declared)
        assert np.array_equal(found.stages[0].values, expected)
        # Black padding is lesion to this model, so any that was left in the mask would show.
        assert segmentation.score(photo[..., 2] < DARK, found.mask)["jaccard"] > 0.85


def test_a_file_exported_again_is_read_again(tmp_path):
    path = saved(dark_blue(), tmp_path / "m.onnx")
    assert_same(segmentation.segment(PHOTO, path))
    assert_same(~segmentation.segment(PHOTO, saved(dark_blue(ending=["Neg"]), path)))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_method_works_after_pickling_and_on_both_sides_of_a_fork(plain):
    method = pickle.loads(pickle.dumps(segmentation.load_model(plain)))
    before = segmentation.segment(PHOTO, method)
    if not (child := os.fork()):
        try:
            os._exit(int(not np.array_equal(segmentation.segment(PHOTO[::-1], method), before[::-1])))
        finally:
            os._exit(2)
    assert_same(segmentation.segment(PHOTO, method))
    assert os.waitpid(child, 0)[1] == 0


def test_tuning_finds_the_threshold_with_one_look_at_each_case(plain):
    method, looks = segmentation.load_model(plain), []
    counted = replace(method, function=lambda *args: looks.append(1) or method.function(*args))
    photos = [draw_lesion(seed, (48, 64))[0] for seed in range(3)]
    cases = [(read_photo(photo), photo[..., 2] < DARK - 10.5) for photo in photos]
    params, jaccard = tune(counted, cases, trials=80, seed=0)
    assert (params.threshold, jaccard, len(looks)) == (0.74, 1, 3)  # sigmoid(1) = 0.731, and sigmoid(1.1) = 0.7503.


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (dark_blue(channels=5), "gives 5 channels"),
        (model_of([helper.make_node("GlobalAveragePool", ["x"], ["y"])]), "classifier"),
        (model_of([helper.make_node("Relu", ["x"], ["y"])], shape=(1, 6, 32, 32)), "1 × 6 × 32 × 32. It must be"),
        (dark_blue(size=(9000, 9000)), "limit of 2048 pixels"),
    ],
    ids=["classes", "classifier", "channels", "size"],
)
def test_a_model_of_another_kind_is_refused(tmp_path, model, cause):
    with pytest.raises(InputError, match=cause):
        segmentation.load_model(saved(model, tmp_path / "m.onnx"))


def test_logits_declared_as_probabilities_are_refused(plain):
    with pytest.raises(InputError, match="logits"):
        segmentation.segment(PHOTO, plain, output="probabilities")

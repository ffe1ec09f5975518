"""Functions as methods, and what `predict`, `score` and `measure` give a caller."""

import numpy as np
import pytest
from medpy.metric import binary as medpy
from PIL import Image

import segmentation
from segmentation import InputError
from segmentation.methods.base import Method, Params, Segmentation
from segmentation.synthetic import draw_lesion

PHOTO, LESION = draw_lesion(0, (600, 800))


@pytest.mark.parametrize("scale", [True, np.uint8(1), np.uint8(255), 255.0, 0.9])
def test_a_function_may_give_its_mask_in_any_usual_form(scale):
    assert np.array_equal(segmentation.segment(PHOTO, lambda rgb: (LESION * scale)[None, None]), LESION)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (LESION * 9.0 - 4, "from -4 to 5.*logits, apply a sigmoid"),
        (LESION * 2 + 1, "labels"),
        (LESION * np.nan, "NaN"),
        (PHOTO, r"shape \(600, 800, 3\)"),
        (None, "no array"),
    ],
)
def test_an_answer_that_is_no_mask_is_a_clear_error(answer, cause):
    for method in (lambda rgb: answer, Method("Plug-in", "", lambda photo, params: Segmentation(answer), Params())):
        with pytest.raises(InputError, match=cause):
            segmentation.segment(PHOTO, method)


@pytest.mark.parametrize(("side", "width"), [(None, 800), (4000, 800), (640, 640), (512, 512), (100, 100)])
def test_a_plug_in_gets_the_size_that_it_asks_for(tmp_path, side, width):
    Image.fromarray(PHOTO).save(tmp_path / "photo.jpg")
    seen = []
    method = Method("Plug-in", "", lambda photo, _: seen.append(photo) or Segmentation(LESION), Params(), side=side)
    segmentation.segment(tmp_path / "photo.jpg", method)
    assert seen[0].pixels.shape == (width * 3 // 4, width, 3)


def test_the_probability_is_the_models_own_whatever_the_threshold():
    found = segmentation.predict(PHOTO, lambda rgb: LESION * 0.3, threshold=0.2)
    assert np.array_equal(found.mask, LESION)
    assert np.allclose(found.probability, LESION * 0.3)
    assert segmentation.predict(PHOTO, "otsu").probability is None


@pytest.mark.parametrize("spacing", [0.02, (0.01, 0.03)])
def test_distances_with_a_spacing_agree_with_medpy(spacing):
    truth, prediction = (draw_lesion(seed, (120, 160))[1] for seed in (1, 2))
    scores = segmentation.score(truth, prediction, spacing=spacing)
    assert scores["hausdorff"] == pytest.approx(medpy.hd(prediction, truth, spacing))
    assert scores["assd"] == pytest.approx(medpy.assd(prediction, truth, spacing))


@pytest.mark.parametrize("spacing", [0, -1, float("nan"), (1, 2, 3), "fine", None])
def test_a_spacing_must_be_positive(spacing):
    with pytest.raises(InputError, match="spacing is a positive number"):
        segmentation.score(LESION, LESION, spacing=spacing)


def test_a_smaller_mask_is_measured_in_the_photos_pixels():
    assert segmentation.measure(PHOTO, LESION[::4, ::4])["area"] == pytest.approx(LESION.sum(), rel=0.01)
    with pytest.raises(InputError, match="not the shape of the photo"):
        segmentation.measure(PHOTO, LESION.T)

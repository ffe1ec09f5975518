"""The shipped network, and the steps round it."""

import csv
import hashlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from scipy.stats import spearmanr

import segmentation
from benchmarks.cases import isic_cases
from segmentation.arrays import resize_mask
from segmentation.io.masks import read_mask
from segmentation.io.pictures import read_photo
from segmentation.lesions.measurements import measure_lesion
from segmentation.methods.network import NETWORK, lesion_map, main_region, outline, regions, with_margin
from segmentation.methods.network.confidence import expected_jaccard, gather_evidence
from segmentation.methods.network.edges import pigment_detail
from segmentation.methods.network.inference import NOVELTY_WEIGHTS, WEIGHTS, Inference, infer, infer_reframed
from segmentation.photo import Photo
from segmentation.segmenting import apply_method
from segmentation.synthetic import KINDS, draw_lesion
from tests.made_up import jaccard
from training.augment import darken_corners, draw_bubbles, draw_ink, draw_ruler
from training.cases import read_split
from training.evaluate import assess
from training.refusals import answers, crops_of_skin

pytestmark = pytest.mark.filterwarnings("error")

REPOSITORY = Path(__file__).parents[3]


def outcome(pixels):
    return apply_method(Photo.from_pixels(pixels), NETWORK, NETWORK.defaults)


@pytest.fixture(scope="module")
def recorded():
    """The rows behind the model card's validation figures."""
    with (REPOSITORY / "training" / "validation.csv").open() as file:
        return {row.pop("case"): {key: float(text) for key, text in row.items()} for row in csv.DictReader(file)}


def test_the_model_card_describes_the_shipped_file(recorded):
    card = (REPOSITORY / "docs" / "model-card.md").read_text()
    jaccards, confidences = ([row[key] for row in recorded.values()] for key in ("jaccard", "confidence"))
    assert WEIGHTS.stat().st_size + NOVELTY_WEIGHTS.stat().st_size < 25_000_000
    assert all(hashlib.sha256(path.read_bytes()).hexdigest() in card for path in (WEIGHTS, NOVELTY_WEIGHTS))
    assert f"`validation` | 150 | {np.mean(jaccards):.3f}" in card
    assert spearmanr(confidences, jaccards).statistic >= 0.65
    assert np.mean(confidences) == pytest.approx(np.mean(jaccards), abs=0.02)


def test_segment_gives_the_masks_that_the_figures_were_measured_with(real_data, recorded):
    cases = isic_cases(real_data / "isic2017" / "validation")
    assert [case.name for case in cases] == list(recorded)
    for case in cases:
        mask, row = segmentation.segment(case.photo, method="network"), recorded[case.name]
        # Processors round differently, which may move a few pixels of the edge.
        assert mask.sum() == pytest.approx(row["area"], rel=0.002, abs=3), case.name
        assert jaccard(mask, read_mask(case.reference)) == pytest.approx(row["jaccard"], abs=0.004), case.name
    for row in assess(cases[::15], {}):
        assert row.confidence == pytest.approx(recorded[row.case]["confidence"], abs=0.004)


def test_it_names_exactly_the_cases_that_it_was_fitted_on(real_data):
    train, validation = (
        {case.name for case in isic_cases(real_data / "isic2017" / split)} for split in ("train", "validation")
    )
    assert NETWORK.fitted_on == train | validation


def test_a_full_size_original_gives_the_outline_of_its_small_compressed_copy(real_data):
    agreements = []
    for case in isic_cases(real_data / "isic2017-originals")[::9]:
        small = segmentation.segment(real_data / "isic2017" / "train" / "images" / case.photo.name, method="network")
        full = Image.fromarray(segmentation.segment(case.photo, method="network"))
        agreements.append(jaccard(small, np.asarray(full.resize(small.shape[::-1]))))
    assert np.mean(agreements) > 0.94


@pytest.mark.parametrize("shape", [(192, 256), (700, 400)])
@pytest.mark.parametrize("kind", KINDS)
def test_a_drawn_lesion_is_found(kind, shape):
    pixels, lesion = draw_lesion(1, shape, kind)
    found = outcome(pixels)
    assert jaccard(found.mask, lesion) > 0.8
    assert 0.6 < found.confidence <= 1


@pytest.mark.parametrize("clutter", ["ruler", "bubbles", "ink", "dark corners"])
def test_clutter_hardly_moves_the_outline(clutter):
    pixels, lesion = draw_lesion(2, (256, 256))
    clean, mask, random = outcome(pixels).mask, lesion * np.uint8(255), np.random.default_rng(0)
    cluttered = {
        "ruler": lambda: draw_ruler(pixels.copy(), random),
        "bubbles": lambda: draw_bubbles(pixels.copy(), random),
        "ink": lambda: draw_ink(pixels, mask, random),
        "dark corners": lambda: darken_corners(pixels, mask, random)[0],
    }[clutter]()
    assert (cv2.absdiff(cluttered, pixels) > 30).sum() > 100
    assert jaccard(outcome(cluttered).mask, clean) > 0.9


@pytest.mark.parametrize("colour", [0, 128, 255, (222, 178, 160), (110, 75, 55)])
@pytest.mark.parametrize("shape", [(8, 8), (300, 200), (21, 1500)])
def test_a_blank_picture_has_no_lesion_and_no_confidence(colour, shape):
    found = outcome(np.full((*shape, 3), colour, np.uint8))
    assert (found.mask.shape, found.mask.any(), found.confidence) == (shape, False, None)


@pytest.mark.parametrize("shape", [(1, 1), (8, 8), (300, 200), (21, 1500), (1500, 21)])
def test_noise_of_any_shape_gives_a_mask_of_that_shape_and_finite_stages(shape):
    found = outcome(np.random.default_rng(0).integers(0, 256, (*shape, 3), dtype=np.uint8))
    assert (found.mask.shape, found.mask.dtype) == (shape, bool)
    assert all(np.isfinite(stage.values).all() for stage in found.stages)


def test_each_pass_alone_finds_a_lesion_off_centre():
    pixels, lesion = (plane[40:, :260] for plane in draw_lesion(3, (240, 400)))
    assert jaccard(segmentation.segment(pixels, method="network", test_time_augmentation=False), lesion) > 0.8
    assert jaccard(infer_reframed(pixels, infer(pixels)).logit > 0, lesion) > 0.8


def test_the_second_pass_zooms_on_a_small_lesion_and_leaves_the_rest(real_data):
    [case] = (case for case in isic_cases(real_data / "isic2017" / "validation") if case.name == "ISIC_0012099")
    pixels, lesion = read_photo(case.photo).pixels[60:, :200], read_mask(case.reference)[60:, :200]
    first = infer(pixels)
    second = infer_reframed(pixels, first)
    assert jaccard(second.logit > 0, lesion) > 0.8
    assert 0.1 < (second.logit != first.logit).mean() < 0.5


def test_a_lower_threshold_draws_a_wider_outline():
    pixels, _ = draw_lesion(4, (192, 256))
    wide, narrow = (segmentation.segment(pixels, method="network", threshold=threshold) for threshold in (0.1, 0.9))
    assert wide[narrow].all()
    assert wide.sum() > narrow.sum() > 0


def test_the_region_with_most_probability_is_kept_and_filled():
    probability = np.zeros((20, 40), np.float32)
    probability[2:12, 2:12] = 0.45
    probability[2:10, 20:28] = 0.95
    probability[5, 23] = 0
    expected = np.zeros(probability.shape, bool)
    expected[2:10, 20:28] = True
    np.testing.assert_array_equal(main_region(probability, 0.4) > 0.5, expected)


@given(st.integers(0, 999), st.floats(0.1, 0.9))
def test_any_probabilities_give_at_most_one_region(seed, threshold):
    lesion = main_region(np.random.default_rng(seed).random((12, 16), np.float32), threshold)
    assert 0 <= lesion.min() <= lesion.max() <= 1
    assert ndimage.label(lesion > 0.5)[1] <= 1


def test_confidence_falls_as_the_edge_blurs_and_stays_a_jaccard():
    depth = 20 - np.hypot(*(np.indices((99, 99)) - 49))
    looks = (Inference(slope * depth, depth, 0, 0, 0.8) for slope in (9, 0.7, 0.1))
    sharp, soft, vague = (expected_jaccard(gather_evidence(each.logit, each, each)) for each in looks)
    assert 1 >= sharp > soft > vague >= 0


def test_a_second_lesion_is_reported_and_lowers_the_confidence():
    pixels, lesion = draw_lesion(0, (256, 256))
    one, two = outcome(pixels), outcome(np.hstack([pixels, pixels[:, ::-1]]))
    assert one.others == ()
    assert [other.area for other in two.others] == [pytest.approx(lesion.sum(), rel=0.25)]
    assert two.confidence < 0.6 < 0.75 < one.confidence


def test_specks_and_faint_patches_are_not_other_lesions():
    probability = np.zeros((40, 90), np.float32)
    probability[5:25, 5:25], probability[5:15, 30:40] = 0.99, 0.9
    probability[30:32, 50:52], probability[5:13, 60:68] = 0.99, 0.6
    assert [(region > 0.5).sum() for region in regions(probability, 0.4)] == [400, 100]
    probability[5:22, 60:77] = 0.6
    assert [(region > 0.5).sum() for region in regions(probability, 0.4)] == [400, 100]


@pytest.mark.parametrize("name", ["chelsea", "coins", "page", "colorwheel", "immunohistochemistry"])
def test_a_picture_that_is_not_skin_is_refused(name):
    """None of these was trained on."""
    found = apply_method(read_photo(getattr(skimage.data, name)()), NETWORK, NETWORK.defaults)
    assert (found.mask.any(), found.confidence, found.others) == (False, None, ())
    assert found.reason == "This is not a photo of skin"


def test_a_refusal_can_be_overruled():
    assert segmentation.segment(skimage.data.chelsea(), refuse=False).any()


def test_real_skin_beside_a_lesion_has_no_lesion(real_data):
    counts = answers(crops_of_skin(read_split(real_data / "isic2017" / "validation")))
    assert counts["No lesion found"] >= 0.9 * counts.total() > 40


def test_the_border_follows_teeth_too_fine_for_the_network():
    rows, columns = np.indices((512, 512)) - 256
    teeth, distance = np.cos(48 * np.arctan2(rows, columns)), np.hypot(rows, columns)
    pigment = ndimage.gaussian_filter((distance < 150 + 7 * teeth).astype(float), 1)
    pixels = ((222, 178, 160) * np.exp(-pigment[..., None] * (0.5, 0.8, 1))).astype(np.uint8)
    logit = ((150 - distance) / 3).astype(np.float32)
    moved, rim = logit + pigment_detail(pixels, logit) > 0, np.abs(distance - 150) < 3
    assert (moved == (pigment > 0.5))[rim].mean() > 0.85 > 0.7 > ((logit > 0) == (pigment > 0.5))[rim].mean()


def test_detail_brings_the_irregularity_of_full_size_photos_nearer_the_references(real_data):
    def irregularity(mask):
        return measure_lesion(np.zeros((1, 1, 3), np.uint8), mask)["border_irregularity"]

    rows = []
    for case in isic_cases(real_data / "isic2017-originals")[::6]:
        photo = read_photo(case.photo)
        masks = (apply_method(photo, NETWORK, NETWORK.params({"detail": detail})).mask for detail in (0, 1))
        rows.append([irregularity(mask) for mask in (*masks, read_mask(case.reference))])
    smooth, detailed, reference = np.mean(rows, axis=0)
    assert abs(detailed - reference) < 0.7 * abs(smooth - reference)


def test_a_looser_style_is_wider():
    pixels, _ = draw_lesion(4, (192, 256))
    tight, usual, loose = (segmentation.segment(pixels, style=style).sum() for style in (-1, 0, 1))
    assert 0 < tight < usual < loose


def test_outline_gives_the_methods_mask_from_one_map():
    photo, params = Photo.from_pixels(draw_lesion(5)[0]), NETWORK.params({"style": -0.5, "margin": 0.1})
    seen, expected = lesion_map(photo), apply_method(photo, NETWORK, params).mask
    assert jaccard(outline(seen, params) > 0.5, expected) > 0.995
    assert jaccard(resize_mask(outline(seen.resized((96, 128)), params), expected.shape), expected) > 0.95


@pytest.mark.parametrize("radius", [20, 60])
@pytest.mark.parametrize("margin", [-0.3, 0.1, 0.4])
def test_the_margin_is_a_share_of_the_radius(radius, margin):
    disc = (np.hypot(*(np.indices((199, 199)) - 99)) < radius).astype(np.float32)
    moved = with_margin(disc, margin) > 0.5
    assert np.sqrt(moved.sum() / np.pi) == pytest.approx(radius * (1 + margin), abs=0.6)

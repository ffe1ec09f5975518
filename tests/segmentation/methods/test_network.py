"""The shipped network, and the steps round it."""

import csv
import hashlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from scipy.stats import spearmanr

import segmentation
from benchmarks.cases import isic_cases
from segmentation.io.masks import read_mask
from segmentation.methods.network import NETWORK, WEIGHTS, chance_from_afar, expected_jaccard, main_region, with_margin
from segmentation.photo import Photo
from segmentation.segmenting import apply_method
from segmentation.synthetic import KINDS, draw_lesion
from training.augment import darken_corners, draw_bubbles, draw_ink, draw_ruler
from training.evaluate import assess

pytestmark = pytest.mark.filterwarnings("error")

REPOSITORY = Path(__file__).parents[3]


def jaccard(a, b):
    return (a & b).sum() / (a | b).sum()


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
    assert WEIGHTS.stat().st_size <= 15_000_000
    assert hashlib.sha256(WEIGHTS.read_bytes()).hexdigest() in card
    assert f"`validation` | 150 | {np.mean(jaccards):.3f}" in card
    assert spearmanr(confidences, jaccards).statistic >= 0.65
    assert np.polyfit(confidences, jaccards, 1) == pytest.approx([1, 0], abs=0.02)


def test_segment_gives_the_masks_that_the_figures_were_measured_with(real_data, recorded):
    cases = isic_cases(real_data / "isic2017" / "validation")
    assert [case.name for case in cases] == list(recorded)
    for case in cases:
        mask, row = segmentation.segment(case.photo, method="network"), recorded[case.name]
        # Processors round differently, which may move a few pixels of the edge.
        assert mask.sum() == pytest.approx(row["area"], rel=0.002, abs=3), case.name
        assert jaccard(mask, read_mask(case.reference)) == pytest.approx(row["jaccard"], abs=0.004), case.name
    for row in assess(cases[::15]):
        assert row.confidence == pytest.approx(recorded[row.case]["confidence"], abs=0.004)


def test_it_names_exactly_its_training_cases(real_data):
    assert NETWORK.fitted_on == {case.name for case in isic_cases(real_data / "isic2017" / "train")}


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


def test_each_look_alone_finds_a_lesion_off_centre():
    pixels, lesion = (plane[40:, :260] for plane in draw_lesion(3, (240, 400)))
    assert jaccard(segmentation.segment(pixels, method="network", second_look=False), lesion) > 0.8
    assert jaccard(chance_from_afar(pixels) > 0.5, lesion) > 0.8


def test_a_lower_level_draws_a_wider_outline():
    pixels, _ = draw_lesion(4, (192, 256))
    wide, narrow = (segmentation.segment(pixels, method="network", level=level) for level in (0.1, 0.9))
    assert wide[narrow].all()
    assert wide.sum() > narrow.sum() > 0


def test_the_region_with_most_probability_is_kept_and_filled():
    chance = np.zeros((20, 40), np.float32)
    chance[2:12, 2:12] = 0.45
    chance[2:10, 20:28] = 0.95
    chance[5, 23] = 0
    expected = np.zeros(chance.shape, bool)
    expected[2:10, 20:28] = True
    np.testing.assert_array_equal(main_region(chance, 0.4) > 0.5, expected)


@given(st.integers(0, 999), st.floats(0.1, 0.9))
def test_any_probabilities_give_at_most_one_region(seed, level):
    lesion = main_region(np.random.default_rng(seed).random((12, 16), np.float32), level)
    assert 0 <= lesion.min() <= lesion.max() <= 1
    assert ndimage.label(lesion > 0.5)[1] <= 1


def test_confidence_falls_as_the_edge_blurs_and_stays_a_jaccard():
    disc = (np.hypot(*(np.indices((99, 99)) - 49)) < 20).astype(np.float32)
    sharp, soft, vague = (expected_jaccard(ndimage.gaussian_filter(disc, sigma)) for sigma in (0, 3, 12))
    assert 1 >= sharp > soft > vague >= 0


@pytest.mark.parametrize("radius", [20, 60])
@pytest.mark.parametrize("margin", [-0.3, 0.1, 0.4])
def test_the_margin_is_a_share_of_the_radius(radius, margin):
    disc = (np.hypot(*(np.indices((199, 199)) - 99)) < radius).astype(np.float32)
    moved = with_margin(disc, margin) > 0.5
    assert np.sqrt(moved.sum() / np.pi) == pytest.approx(radius * (1 + margin), abs=0.6)

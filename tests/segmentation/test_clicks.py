import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from scipy import ndimage

import segmentation
from benchmarks.cases import isic_cases
from segmentation.clicks import refining
from segmentation.clicks.refining import Click, Refiner
from segmentation.clicks.simulation import deepest_click, jaccard_by_click
from segmentation.errors import InputError
from segmentation.io.masks import read_mask
from segmentation.io.pictures import read_photo
from segmentation.run_lengths import Runs
from segmentation.synthetic import draw_lesion
from tests.made_up import jaccard

pytestmark = pytest.mark.filterwarnings("error")

SHAPE = 600, 800
PIXELS, TRUTH = draw_lesion(3, SHAPE)
DEPTH = ndimage.distance_transform_edt(TRUTH) - ndimage.distance_transform_edt(~TRUTH)
RADIUS = (TRUTH.sum() / np.pi) ** 0.5
Y, X = map(round, ndimage.center_of_mass(TRUTH))
ROWS, COLUMNS = np.indices(SHAPE)


@pytest.fixture(scope="module")
def photo():
    return read_photo(PIXELS)


def ends_of_row(mask):
    return np.flatnonzero(mask[Y])[[0, -1]]


def test_without_clicks_the_mask_is_the_networks_or_the_one_given():
    assert np.array_equal(segmentation.refine(PIXELS, []), segmentation.segment(PIXELS))
    assert np.array_equal(segmentation.refine(PIXELS, [], TRUTH * np.uint8(255)), TRUTH)


@pytest.mark.parametrize(
    "start",
    [DEPTH > 0.4 * RADIUS, DEPTH > -0.4 * RADIUS, TRUTH & (COLUMNS < X), np.zeros(SHAPE, bool), ROWS + COLUMNS < 150],
    ids=["tight", "wide", "half", "nothing", "elsewhere"],
)
def test_a_few_clicks_mend_any_start(photo, start):
    refiner = Refiner(photo, start, np.zeros(SHAPE, bool))
    scores = jaccard_by_click(lambda clicks: refiner.after(clicks).to_mask(), start, TRUTH)
    assert scores[0] < 0.6
    assert max(scores[:5]) > 0.85


def test_one_click_moves_the_far_side_too():
    start = DEPTH > 0.3 * RADIUS
    left, right = ends_of_row(start)
    mask = segmentation.refine(PIXELS, [(right + 0.15 * RADIUS, Y, True)], start, drawn=False)
    assert ends_of_row(mask)[0] < left - 0.1 * RADIUS


@pytest.mark.parametrize("whole", [False, True], ids=["a notch in the network's", "a whole outline"])
def test_what_was_drawn_by_hand_far_from_a_click_stays_to_the_pixel(whole):
    start = DEPTH > 0.2 * RADIUS if whole else segmentation.segment(PIXELS)
    left, right = ends_of_row(start)
    start[Y - 8 : Y + 8, left - 25 : left + 5] = True
    start[Y - 1 : Y + 1, : left + 30] = False
    mask = segmentation.refine(PIXELS, [(right + 12, Y, True)], start)
    near = np.s_[:, : left + 30] if whole else np.s_[Y - 9 : Y + 9, left - 26 : left + 31]
    assert np.array_equal(mask[near], start[near])
    assert mask[Y, right : right + 13].all()


@pytest.mark.parametrize("by", [-20, 25])
def test_the_border_passes_through_a_dragged_point(by):
    start = segmentation.segment(PIXELS)
    wanted = ends_of_row(start)[1] + by
    mask = segmentation.refine(PIXELS, [(wanted, Y, None)])
    assert ends_of_row(mask)[1] == pytest.approx(wanted, abs=2)
    assert ndimage.label(mask)[1] == 1


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 799), st.integers(0, 599), st.booleans()), max_size=5), st.booleans())
def test_every_click_is_honoured_even_beside_its_opposite(photo, clicks, empty):
    clicks += [(max(x - 1, 0), y, not side) for x, y, side in clicks[:1]]
    mask = Refiner(photo, np.zeros(SHAPE, bool) if empty else None).after([Click(*each) for each in clicks]).to_mask()
    latest = {(x, y): side for x, y, side in clicks}
    assert {place: mask[place[::-1]] for place in latest} == latest


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (300, 3), (40, 40)])
@pytest.mark.parametrize("full", [False, True])
def test_odd_shapes_and_blank_photos_take_clicks(shape, full):
    clicks = [(0, 0, not full), (shape[1] - 1, shape[0] - 1, None), (shape[1] // 2, shape[0] // 2, full)]
    mask = segmentation.refine(np.full((*shape, 3), 200, np.uint8), clicks, np.full(shape, full))
    assert (mask.shape, mask[shape[0] // 2, shape[1] // 2]) == (shape, full)


def test_a_later_click_costs_one_step_and_undoing_gives_the_same_mask(photo, monkeypatch):
    clicks = [Click(X + round(1.4 * RADIUS), Y, True), Click(X, Y - round(0.8 * RADIUS), False)]
    refiner, steps, proposal = Refiner(photo), [], refining.proposal
    monkeypatch.setattr(refining, "proposal", lambda *arguments: steps.append(1) or proposal(*arguments))
    first, both = (refiner.after(clicks[:count]).to_mask() for count in (1, 2))
    assert len(steps) == 2
    assert np.array_equal(refiner.after(clicks[:1]).to_mask(), first)
    assert np.array_equal(segmentation.refine(PIXELS, np.array(clicks)), both)


def test_clicks_are_in_the_upright_photo(tmp_path):
    exif, clicks = Image.Exif(), [(X + 1.3 * RADIUS, Y, True)]
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PIXELS)).save(tmp_path / "turned.png", exif=exif)
    assert jaccard(segmentation.refine(tmp_path / "turned.png", clicks), segmentation.refine(PIXELS, clicks)) > 0.99


@pytest.mark.parametrize(
    ("clicks", "mask", "cause"),
    [
        ([(800, 5, True)], None, "outside the 800 × 600"),
        ([(5, -0.5, True)], None, "outside"),
        ([(5, 5)], None, "two numbers"),
        ((5, 5, True), None, "two numbers"),
        ([(5, float("nan"), True)], None, "two numbers"),
        ([(5, 5, "no")], None, "true or false"),
        ([(5, 5, True)] * 101, None, "at most 100"),
        ([], TRUTH.T, "600 × 800 pixels"),
    ],
)
def test_bad_input_names_its_cause(clicks, mask, cause):
    with pytest.raises(InputError, match=cause):
        segmentation.refine(PIXELS, clicks, mask)


def test_simulated_user_clicks_amid_the_deepest_error():
    mask, reference = np.zeros((2, 20, 30), bool)
    mask[:3], reference[9:16, 23:] = True, True
    assert deepest_click(mask, reference) == (26, 12, True)
    assert deepest_click(reference, mask) == (26, 12, False)


def test_real_outlines_take_few_clicks(real_data):
    """This also fails if the network has changed too much for the head, which `training.clicks` then fits again."""
    needed = []
    for case in isic_cases(real_data / "isic2017" / "validation")[::5]:
        refiner = Refiner(read_photo(case.photo))
        answer = lambda clicks, refiner=refiner: refiner.after(clicks).to_mask()  # noqa: E731
        needed.append(len(jaccard_by_click(answer, answer([]), read_mask(case.reference))) - 1)
    assert np.mean(needed) < 2.5


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=7).map(lambda shape: (2, *shape))))
def test_runs_combine_as_masks_do(masks):
    first, second = map(Runs.from_mask, masks)
    for rule in (np.logical_or, np.greater):
        assert np.array_equal(first.combine(rule, second).to_mask(), rule(*masks))


def test_runs_of_a_plane_are_those_of_its_enlargement():
    plane = np.random.default_rng(0).normal(size=(9, 12)).astype(np.float32)
    enlarged = ndimage.zoom(plane, (7, 7.5), order=1, grid_mode=True, mode="nearest")
    assert np.array_equal(Runs.where_positive(plane, enlarged.shape).to_mask(), enlarged > 0)

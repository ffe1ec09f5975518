import tracemalloc
from typing import Literal

import numpy as np
import pytest
from pydantic import Field, model_validator

from segmentation import tuning
from segmentation.errors import InputError
from segmentation.methods import get_method
from segmentation.methods.base import Method, Params, Segmentation
from segmentation.photo import Photo
from segmentation.tuning import search, search_space, tune

pytestmark = pytest.mark.filterwarnings("error")


class CutParams(Params):
    level: float = Field(20, ge=0, le=255, description="Cut here.")
    side: Literal["light", "dark"] = Field("light", description="Keep this side.")


def cut(photo, params):
    dark = photo.pixels[..., 0] < params.level
    return Segmentation(dark if params.side == "dark" else ~dark)


CUT = Method("Cut", "A fixed threshold.", cut, CutParams())


def ramps(count, side=32):
    """Cases whose lesion is exactly the pixels below 100."""
    for seed in range(count):
        levels = np.random.default_rng(seed).integers(0, 256, (side, side, 3), dtype=np.uint8)
        yield Photo.from_pixels(levels), levels[..., 0] < 100


def test_tuning_finds_the_setting_that_made_the_references():
    progress = []
    params, score = tune(CUT, ramps(5), trials=50, seed=0, on_trial=lambda *each: progress.append(each))
    assert (params.side, params.level) == ("dark", pytest.approx(100, abs=5))
    assert score > 0.95
    assert [done for done, _ in progress] == list(range(1, 51))
    assert progress[-1][1] == score


def test_the_result_depends_on_the_seed_and_not_on_order_or_memory(monkeypatch):
    cases = list(ramps(100))
    first = tune(CUT, cases, trials=12, seed=1)
    monkeypatch.setattr(tuning, "RESIDENT_BYTES", 10_000)
    assert tune(CUT, reversed(cases), trials=12, seed=1) == first
    assert tune(CUT, cases, trials=12, seed=2) != first


def test_a_shorter_search_is_the_start_of_a_longer_one():
    longer = list(search(CUT, ramps(5), trials=20, seed=0))
    assert longer[11] != longer[0]
    assert tune(CUT, ramps(5), trials=12, seed=0) == longer[11]


def test_a_start_that_cannot_be_beaten_is_kept():
    start = CutParams(level=100, side="dark")
    assert tune(CUT, ramps(3), trials=8, seed=0, start=start) == (start, 1)


def test_a_reference_of_another_size_is_scaled_to_its_photo():
    cases = [(photo, mask.repeat(3, 0).repeat(3, 1)) for photo, mask in ramps(2)]
    assert tune(CUT, cases, trials=1, seed=0, start=CutParams(level=100, side="dark"))[1] == 1


def test_losing_trials_are_dropped_early():
    calls = []
    counted = Method("Cut", "", lambda photo, params: calls.append(1) or cut(photo, params), CutParams())
    tune(counted, ramps(400, side=8), trials=10, seed=0, start=CutParams(level=100, side="dark"))
    assert len(calls) <= 400 + 9 * 100


def test_shared_results_do_not_pile_up_over_trials():
    def bulky(photo, level):
        return np.ones(1_000_000, np.uint8)

    def hoard(photo, params):
        photo.shared(bulky, params.level)
        return cut(photo, params)

    tracemalloc.start()
    tune(Method("Hoard", "", hoard, CutParams()), ramps(2), trials=30, seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000


def test_combinations_that_the_class_forbids_are_skipped():
    class Capped(CutParams):
        @model_validator(mode="after")
        def low(self):
            if self.level > 80:
                raise ValueError("too high")
            return self

    assert 70 <= tune(Method("Cut", "", cut, Capped(level=70, side="dark")), ramps(2), trials=15, seed=0)[0].level <= 80


def test_switches_that_people_set_are_not_searched():
    space = search_space(get_method("kmeans").defaults)
    assert (space["margin"].low, space["margin"].high) == (-1, 3)
    assert not {"flip", "size", "remove_hair"} & set(space)


@pytest.mark.parametrize(
    ("method", "cases", "trials", "cause"),
    [
        (get_method("otsu"), 1, 1, "no parameter to tune"),
        (CUT, 0, 1, "at least one case"),
        (CUT, 1, 0, "at least one trial"),
        (Method("Broken", "", lambda photo, params: 1 / 0, CutParams()), 1, 2, "Broken failed"),
    ],
)
def test_a_search_that_cannot_work_says_why(method, cases, trials, cause):
    with pytest.raises(InputError, match=cause):
        tune(method, ramps(cases), trials=trials, seed=0)

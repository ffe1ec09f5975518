"""Each tuned method must owe something to its own step: these fail with a fixed threshold in that step's place."""

from functools import cache

import numpy as np
import pytest

from benchmarks.cases import isic_cases
from segmentation.io.masks import read_mask
from segmentation.io.pictures import read_photo
from segmentation.methods import get_method
from segmentation.preprocess.params import PipelineParams
from segmentation.segmenting import apply_method
from tests.made_up import jaccard


@cache
def validation_cases(real_data):
    cases = isic_cases(real_data / "isic2017" / "validation")
    return [(read_photo(case.photo), read_mask(case.reference)) for case in cases]


def mean_jaccard(real_data, key, changes=None):
    method = get_method(key)
    params = method.params(changes)
    return np.mean([jaccard(apply_method(p, method, params).mask, truth) for p, truth in validation_cases(real_data)])


@pytest.mark.parametrize("key", ["threshold", "kmeans", "ncarg", "nssls"])
def test_a_tuned_method_holds_its_accuracy_and_beats_its_own_steps_round_a_fixed_threshold(key, real_data):
    steps = get_method(key).defaults.model_dump(include=set(PipelineParams.model_fields))
    own, without = mean_jaccard(real_data, key), mean_jaccard(real_data, "control", steps)
    assert own > max(0.72, without + 0.005)

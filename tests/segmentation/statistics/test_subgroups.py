import numpy as np
import pytest
from scipy import stats

from segmentation.statistics.consensus import consensus
from segmentation.statistics.subgroups import find_gaps

CASES = 200


def jaccards(rng, shape):
    """Skewed, with outright failures, as real scores are."""
    return np.where(rng.random(shape) < 0.06, 0, rng.beta(8, 2, shape))


@pytest.mark.parametrize("cases_a_patient", [1, 4])
def test_with_no_real_gap_at_most_one_study_in_twenty_flags_a_group(cases_a_patient):
    rng, flagged, studies = np.random.default_rng(0), 0, 200
    patients = np.arange(CASES) // cases_a_patient
    for _ in range(studies):
        scores = 0.8 * jaccards(rng, (1, CASES))[:, patients] + 0.2 * jaccards(rng, (1, CASES))
        members = [(rng.random(CASES) < share)[patients] for share in (0.06, 0.1, 0.25, 0.3, 0.5, 0.7)]
        gaps = [gap for (gap,) in find_gaps(scores, members, groups=patients, intervals=False)]
        flagged += any(gap.p_holm is not None and gap.p_holm < 0.05 for gap in gaps)
    assert flagged <= 0.05 * studies


def test_a_real_gap_is_found_and_a_group_of_nine_is_not_tested():
    scores, inside = jaccards(np.random.default_rng(1), (1, CASES)), np.arange(CASES) < 40
    scores[0, inside] *= 0.85
    (gap,), (small,) = find_gaps(scores, [inside, np.arange(CASES) < 9])
    mann_whitney = stats.mannwhitneyu(scores[0, inside], scores[0, ~inside], use_continuity=False).pvalue
    assert gap.p == pytest.approx(mann_whitney, rel=1e-6) and gap.p_holm < 0.001
    assert gap.interval[0] < gap.mean < gap.interval[1] < gap.rest
    assert (small.cases, small.interval, small.p) == (9, None, None)


def test_mean_rank_and_its_stability():
    noise = np.random.default_rng(0).normal(0, 0.1, (2, 50))
    noise -= noise.mean(axis=1, keepdims=True)
    datasets = [(np.array([each + 0.801, 0.8 - each, 0.3 + each]), np.arange(50)) for each in noise]
    first, second, last = consensus(datasets, higher_is_better=True).methods
    assert (first.ranks, second.mean, last.interval, last.first) == ((1, 1), 2, (3, 3), 0)
    assert first.interval == (1, 2) and 0.45 < first.first < 0.6

import numpy as np
import pytest
from scipy import stats

from segmentation.statistics.comparison import compare
from segmentation.statistics.resampling import holm, permutation_p_values

TRUE_MEAN = 5 / (5 + 1.5)


def jaccards(rng, *shape):
    """Skewed towards 1, as real scores are."""
    return rng.beta(5, 1.5, shape)


def test_equal_methods_are_called_different_one_time_in_twenty_and_intervals_cover_nineteen():
    rng = np.random.default_rng(1)
    trials = [compare(jaccards(rng, 2, 30), higher_is_better=True) for _ in range(600)]
    assert np.mean([trial.pairs[0].verdict == "better" for trial in trials]) == pytest.approx(0.05, abs=0.02)
    intervals = [standing.interval for trial in trials for standing in trial.ranking]
    assert np.mean([low <= TRUE_MEAN <= high for low, high in intervals]) == pytest.approx(0.95, abs=0.02)
    differences = [trial.pairs[0].interval for trial in trials]
    assert np.mean([low <= 0 <= high for low, high in differences]) == pytest.approx(0.95, abs=0.02)


def test_resampling_by_patient_keeps_the_error_rate_where_resampling_cases_does_not():
    rng = np.random.default_rng(2)
    patients = np.repeat(np.arange(20), 5)
    trials = [jaccards(rng, 2, 20)[:, patients] + rng.normal(0, 0.02, (2, 100)) for _ in range(150)]

    def false_alarms(groups):
        return np.mean([compare(t, higher_is_better=True, groups=groups).pairs[0].verdict == "better" for t in trials])

    assert false_alarms(patients) < 0.09
    assert false_alarms(None) > 0.25


@pytest.mark.parametrize("cases", [11, 16])
def test_permutation_p_value_matches_scipys_exact_one(cases):
    a, b = jaccards(np.random.default_rng(3), 2, cases).round(1)  # Rounding makes ties.
    exact = stats.permutation_test(
        (a + 0.1, b), lambda x, y, axis: np.mean(x - y, axis), permutation_type="samples", n_resamples=np.inf
    )
    assert permutation_p_values(np.array([a + 0.1 - b]))[0] == pytest.approx(exact.pvalue, abs=0.01)


def test_holm_matches_a_worked_example():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005, 0.9])) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def compared_errors():
    rng = np.random.default_rng(4)
    worse = jaccards(rng, 40)
    better = worse - rng.normal(0.05, 0.05, 40)
    return worse, better, compare(np.array([worse, better]), higher_is_better=False)


def test_a_lower_error_ranks_first():
    worse, better, result = compared_errors()
    (pair,) = result.pairs
    assert [(each.method, each.rank, each.first) for each in result.ranking] == [(1, 1, 1), (0, 2, 0)]
    assert (pair.a, pair.verdict, pair.wins, pair.losses) == (1, "better", sum(better < worse), sum(better > worse))


def test_the_interval_and_the_other_tests_match_scipy():
    worse, better, result = compared_errors()
    (pair,) = result.pairs
    assert pair.interval == pytest.approx(stats.ttest_rel(better, worse).confidence_interval(), abs=0.002)
    assert pair.p_t == pytest.approx(stats.ttest_rel(better, worse).pvalue)
    assert pair.p_wilcoxon == pytest.approx(stats.wilcoxon(better, worse).pvalue)


def test_a_comparison_is_the_same_each_time():
    worse, better, result = compared_errors()
    assert result == compare(np.array([worse, better]), higher_is_better=False)


def test_the_verdict_follows_the_mean_where_wilcoxon_follows_the_many_small_wins():
    steady = np.full(100, 0.8)
    erratic = np.r_[np.linspace(0.81, 0.82, 85), np.zeros(15)]
    (pair,) = compare(np.array([erratic, steady]), higher_is_better=True).pairs
    assert (pair.a, pair.verdict, pair.wins, pair.losses) == (1, "better", 15, 85)


@pytest.mark.filterwarnings("error")
def test_identical_methods_share_first_place():
    result = compare(np.ones((2, 20)), higher_is_better=True)
    assert [(each.rank, each.first) for each in result.ranking] == [(1, 0.5), (1, 0.5)]
    assert (result.pairs[0].verdict, result.pairs[0].ties, result.pairs[0].p_holm) == ("identical", 20, 1)


@pytest.mark.parametrize(
    ("methods", "cases", "groups"), [(2, 1, None), (2, 9, None), (2, 40, [0, 1] * 20), (9, 10, None)]
)
def test_too_few_independent_cases_give_no_verdict(methods, cases, groups):
    scores = np.arange(methods)[:, None] + jaccards(np.random.default_rng(5), methods, cases)
    pairs = compare(scores, higher_is_better=True, groups=groups).pairs
    assert {(pair.verdict, pair.p_holm) for pair in pairs} == {("too few", None)}


def test_methods_are_compared_on_the_cases_that_all_have():
    result = compare(np.array([[1, np.nan, 3], [2, 100, 4]]), higher_is_better=True)
    assert (result.cases, [each.mean for each in result.ranking]) == (2, [3, 2])
    assert compare(np.full((2, 3), np.nan), higher_is_better=True).ranking == ()

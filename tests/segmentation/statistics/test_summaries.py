import numpy as np

from segmentation.statistics.summaries import (
    Summary,
    columns_of,
    cumulative_curve,
    gross_error,
    in_summary_unit,
    summarise,
)


def test_summary_leaves_out_missing_values_and_gives_its_n():
    assert summarise(np.array([1, np.nan, 3, 5.0])) == Summary(mean=3, sd=2, median=3, n=3)
    assert summarise(np.array([4.0])) == Summary(4, None, 4, 1)
    assert summarise(np.array([np.nan])) == Summary(None, None, None, 0)


def test_distances_are_summarised_as_a_percentage_of_each_diagonal():
    scores = [{"hd95": 10, "fpr": None, "diagonal": 100}, {"hd95": 10, "fpr": 2, "diagonal": 1000}]
    columns = columns_of(scores, ("hd95", "fpr", "diagonal"))
    np.testing.assert_equal(in_summary_unit(columns, "hd95"), [10, 1])
    np.testing.assert_equal(in_summary_unit(columns, "fpr"), [np.nan, 2])


def test_gross_error_counts_cases_beyond_the_limit_only():
    assert gross_error(np.array([0.1, 0.3, 0.31, 1])) == 0.5


def test_cumulative_curve_counts_at_least_for_scores_and_at_most_for_errors():
    values = np.array([0.2, 0.5, 0.5, 0.9, np.nan])
    np.testing.assert_equal(cumulative_curve(values, higher_is_better=True), ([0.2, 0.5, 0.9], [100, 75, 25]))
    np.testing.assert_equal(cumulative_curve(values, higher_is_better=False), ([0.2, 0.5, 0.9], [25, 75, 100]))

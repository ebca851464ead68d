import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from tstar.algorithms.confidence_intervals import compute_clopper_pearson_interval, compute_student_interval


@pytest.mark.parametrize("success_count", [0, 1, 17, 49, 50])
def test_clopper_pearson_interval_matches_the_exact_binomial_test(success_count):
    expected = stats.binomtest(success_count, 50).proportion_ci(0.99)
    assert_allclose(compute_clopper_pearson_interval(success_count, 50, significance_level=0.01), expected)


def test_censored_runs_raise_only_the_upper_limit():
    interval = compute_clopper_pearson_interval(
        [0, 3], 20, significance_level=0.05, max_success_count=[5, 20]
    )
    lower = [0, stats.binomtest(3, 20).proportion_ci().low]
    upper = [stats.binomtest(5, 20).proportion_ci().high, 1]
    assert_allclose(interval, [lower, upper])


@pytest.mark.parametrize("significance_level", [0.05, 1e-20])
def test_student_interval_matches_the_cauchy_quantile_for_two_runs(significance_level):
    half_width = 2 / np.tan(np.pi * significance_level / 2)
    interval = compute_student_interval(3, 2, 2, significance_level=significance_level)
    assert_allclose(interval, [3 - half_width, 3 + half_width])

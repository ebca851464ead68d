import numpy as np
import pytest
from scipy import stats

from tstar.proofs_checks.evidence.estimates import Estimate, estimate_probability
from tstar.proofs_checks.ledger import SIGNIFICANCE_LEVEL


@pytest.mark.parametrize("event_count", [0, 7, 50])
def test_a_probability_has_the_exact_interval(event_count):
    expected = stats.binomtest(event_count, 50).proportion_ci(1 - SIGNIFICANCE_LEVEL)
    estimate = estimate_probability(np.arange(50) < event_count)
    assert estimate == pytest.approx((event_count / 50, *expected), rel=1e-6)


def test_a_comparison_is_decided_only_if_the_whole_interval_agrees():
    estimate = Estimate(2, 1, 3)
    assert [estimate.is_below(limit) for limit in (0.5, 2.5, 3)] == [False, None, True]
    assert estimate.is_below(Estimate(4, 2.9, 5)) is None
    assert [estimate.is_above(limit) for limit in (0.5, 1.5, 4)] == [True, None, False]

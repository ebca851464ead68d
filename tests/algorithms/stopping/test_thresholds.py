import math

import numpy as np
import pytest

from tstar.algorithms import GLRStop
from tstar.algorithms.setting import FreeSetting
from tstar.algorithms.stopping.thresholds import select_threshold
from tstar.bounds import AnyLowArm, BestArm, Gaussian, MinimumThreshold, Poisson, Thresholding, TopM

COUNTS = np.array([10.0, 1000, 3, 100, 50])
EXPONENTIAL_CALIBRATION_AT_5 = 15.1914
GAUSSIAN_CALIBRATION_AT_5 = 6.7573
ONE_ARM_TERM = 3 * math.log(1 + math.log(1000))
TWO_ARM_TERM = ONE_ARM_TERM + 3 * math.log(1 + math.log(100))
TIME_TERM = math.log(4 + math.log(1163))


def create_setting(family, query):
    return FreeSetting(family=family, query=query, n_arms=5, log_inverse_deltas=np.ones(1), truth=None)


@pytest.mark.parametrize(
    ("name", "family", "query", "log_inverse_delta", "expected"),
    [
        ("subset", Poisson(), BestArm(), 10 - math.log(4), TWO_ARM_TERM + 2 * EXPONENTIAL_CALIBRATION_AT_5),
        ("subset", Poisson(), AnyLowArm(1), 5 - math.log(5), ONE_ARM_TERM + EXPONENTIAL_CALIBRATION_AT_5),
        (None, Poisson(), TopM(2), 10 - math.log(6), TWO_ARM_TERM + 2 * EXPONENTIAL_CALIBRATION_AT_5),
        (None, Poisson(), Thresholding(1), 5 - math.log(5), ONE_ARM_TERM + EXPONENTIAL_CALIBRATION_AT_5),
        (None, Gaussian(), TopM(2, 0.1), 10 - math.log(6), 4 * TIME_TERM + 2 * GAUSSIAN_CALIBRATION_AT_5),
        (None, Gaussian(), Thresholding(1), 5 - math.log(5), 2 * TIME_TERM + GAUSSIAN_CALIBRATION_AT_5),
    ],
)
def test_comparisons_have_kaufmann_and_koolens_threshold(name, family, query, log_inverse_delta, expected):
    setting = create_setting(family, query)
    threshold = select_threshold(name, setting)
    value = threshold.compute_delta_term(log_inverse_delta, setting) + threshold.time_term.evaluate(
        1163, COUNTS
    )
    assert value == pytest.approx(expected, abs=2e-4)
    assert threshold.is_proven(setting)


@pytest.mark.parametrize(("family", "query"), [(Poisson(), BestArm()), (Gaussian(), AnyLowArm(0))])
def test_other_defaults_sum_over_all_arms(family, query):
    setting = create_setting(family, query)
    assert GLRStop().describe(setting) == GLRStop("mixture").describe(setting)


def test_the_subset_threshold_refuses_a_query_without_known_comparisons():
    class ModifiedTopM(TopM):
        pass

    for query in MinimumThreshold(0), ModifiedTopM(2):
        setting = create_setting(Gaussian(), query)
        assert not GLRStop("gaussian").is_proven(setting)
        with pytest.raises(ValueError, match="one or two arms"):
            GLRStop("subset").is_proven(setting)

"""Mean stopping times of the field's baselines under the threshold ln((1 + ln t)/δ).

The Bernoulli rows are Table 1 of Garivier and Kaufmann (2016). The top-2 row was measured with the code in
AndreaTirinzoni/bandit-elimination, and the Gaussian best-arm rows with a separate implementation.
"""

import numpy as np
import pytest

from tstar.algorithms import (
    EBTCI,
    LUCB,
    TTUCB,
    BestChallenger,
    ConfidenceIntervalStop,
    GLRStop,
    Racing,
    simulate,
)
from tstar.bounds import Bandit, Bernoulli, TopM

BERNOULLI = Bandit([0.5, 0.45, 0.43, 0.4], Bernoulli()), None, 0.1
GAUSSIAN = Bandit([1, 0.85, 0.8, 0.7]), None, 0.01
TOP_TWO_OF_FIVE = Bandit([1, 0.8, 0.6, 0.4, 0.2]), TopM(2), 0.01
GLR_STOP = GLRStop("heuristic")
INTERVAL_STOP = ConfidenceIntervalStop("heuristic")
RUN_COUNT = 1000
CONVENTION_TOLERANCE = 0.05  # Implementations differ in ties, in t, and in when they test the stop.


@pytest.mark.parametrize(
    ("problem", "rule", "stop", "expected_mean"),
    [
        (BERNOULLI, BestChallenger(), GLR_STOP, 3968),
        (BERNOULLI, LUCB("heuristic"), INTERVAL_STOP, 8437),
        (BERNOULLI, Racing("heuristic"), INTERVAL_STOP, 9590),
        (GAUSSIAN, TTUCB(), GLR_STOP, 2959),
        (GAUSSIAN, EBTCI(), GLR_STOP, 2990),
        (GAUSSIAN, EBTCI("ids"), GLR_STOP, 2972),
        (TOP_TWO_OF_FIVE, LUCB("heuristic", pulls_per_round=1), GLR_STOP, 1524),
    ],
)
def test_the_mean_stopping_time_matches_the_reference(problem, rule, stop, expected_mean, seed):
    bandit, query, delta = problem
    times = simulate(bandit, query, rule, stop=stop, delta=delta, runs=RUN_COUNT, seed=seed).stopping_times
    tolerance = CONVENTION_TOLERANCE * expected_mean + 3 * times.std() / np.sqrt(RUN_COUNT)
    assert times.mean() == pytest.approx(expected_mean, abs=tolerance)

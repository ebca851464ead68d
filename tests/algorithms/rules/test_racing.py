"""Racing. In the trajectories, an interval's radius after n pulls is √(2 ln(100(1 + ln t))/n)."""

import numpy as np
import pytest
from intervals import assert_pulls

from tstar.algorithms import ConfidenceIntervalStop, Racing, simulate
from tstar.bounds import Bandit, BestArm, Thresholding, TopM

RULE = Racing("heuristic")
STOP = ConfidenceIntervalStop("heuristic")


@pytest.mark.parametrize(("sign", "minimize"), [(1, False), (-1, True)])
def test_racing_rejects_the_worst_arm_once_its_interval_is_separated(sign, minimize):
    expected_arms = [
        *(0, 1, 2),  # Twice the radius was 6.54, which exceeds arm 2's gap of 6.
        *(0, 1),  # 4.75, so arm 2 is rejected. After this round it is 3.91, below arm 1's gap of 4.
    ]
    bandit = Bandit(sign * np.array([6, 2, 0]))
    learner = assert_pulls(bandit, BestArm(minimize=minimize), RULE, expected_arms, stop=STOP)
    assert learner.answer == 0


def test_the_first_race_removes_one_arm_in_each_round():
    assert_pulls(Bandit([0, -0.1, -50, -60]), None, RULE, [0, 1, 2, 0, 1, 0, 1])


def test_epsilon_counts_toward_a_rejection():
    # Twice the radius is 6.54, which is below arm 2's gap plus ε.
    assert_pulls(Bandit([6, 5.9, 0]), BestArm(1), RULE, [0, 1, 0, 1])


def test_top_m_accepts_the_best_arm_once_it_is_separated_from_all_non_members():
    # Twice the radius is 6.61 and then 4.79, and arm 0 is 5 above arm 2.
    assert_pulls(Bandit([5, 0.1, 0, -0.1]), TopM(2), RULE, [0, 1, 2, 3, 1, 2, 3, 1])


def test_thresholding_removes_every_arm_whose_interval_excludes_the_threshold():
    # The radius is 3.30 and then 2.37.
    assert_pulls(Bandit([4, -3, -4, 0.1]), Thresholding(0), RULE, [1, 3, 3, 3])


def test_a_decided_race_restarts_with_all_arms_under_a_stricter_stop():
    expected_arms = [
        *(0, 1, 2, 0, 1),  # as above, after which only arm 0 is active
        *(
            0,
            1,
            2,
        ),  # Under the raised threshold, twice the radius is 3.58, so both arms are rejected at once.
        *(0, 1, 2),
    ]
    assert_pulls(Bandit([6, 2, 0]), None, RULE, expected_arms)


@pytest.mark.parametrize(
    ("means", "query"),
    [
        ([1, 0.7, -1], None),
        ([1, 1, -1], BestArm(0.3)),
        ([1, 0.7, 0.4, -1], TopM(2)),
        ([1, -0.3], Thresholding(0)),
    ],
)
def test_racing_reaches_a_stricter_stop(means, query, seed):
    study = simulate(Bandit(means), query, RULE, delta=0.1, runs=100, seed=seed)
    assert study.proven
    assert not study.censored.any()

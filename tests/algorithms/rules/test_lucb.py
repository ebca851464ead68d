"""LUCB, with b = ln(100(1 + ln t)) in the trajectories."""

import numpy as np
import pytest
from intervals import (
    assert_pulls,
    compute_bernoulli_bounds,
    compute_heuristic_threshold,
    run_bernoulli_learner,
)

from tstar.algorithms import LUCB, Learner, simulate
from tstar.bounds import Bandit, Bernoulli, BestArm, Thresholding, TopM


@pytest.mark.parametrize(("sign", "minimize"), [(1, False), (-1, True)])
def test_lucb_pulls_the_leader_and_the_largest_upper_bound(sign, minimize):
    rounds = [
        (0, 1),  # The upper bounds of arms 1 and 2 are 3.77 and 3.27.
        (0, 2),  # 2.86 and 3.34
        (0, 1),  # 2.88 and 2.38
        (0, 1),  # 2.46 and 2.40
        (0, 2),  # 2.21 and 2.41
    ]
    bandit = Bandit(sign * np.array([1, 0.5, 0]))
    assert_pulls(bandit, BestArm(minimize=minimize), LUCB("heuristic"), np.ravel(rounds))


def test_one_pull_per_round_takes_the_critical_arm_with_fewer_pulls():
    expected_arms = [
        1,  # Arms 1 and 2 are critical, with one pull each.
        0,  # The lower bounds are (−2.30, −1.53), so arm 0 is critical.
        2,  # (−1.36, −1.56)
        1,  # (−1.37, −1.57), and two pulls each
    ]
    assert_pulls(Bandit([1, 0.8, 0]), TopM(2), LUCB("heuristic", pulls_per_round=1), expected_arms)


def test_thresholding_skips_an_arm_whose_interval_excludes_the_threshold():
    expected_arms = [
        *(0, 1),  # Arm 0's lower bound is −0.20, and arm 1's upper bound is 2.20.
        1,  # 0.66 and 1.34
        1,  # 0.64 and 0.93
    ]
    assert_pulls(Bandit([3, -1]), Thresholding(0), LUCB("heuristic"), expected_arms)


def test_kl_lucb_pulls_the_extreme_bounds_of_an_independent_solver(seed):
    learner = Learner(Bernoulli(), TopM(2), LUCB("heuristic"), delta=0.1, arms=4)
    for t, means, counts in run_bernoulli_learner(learner, [0.8, 0.6, 0.3, 0.1], np.random.default_rng(seed)):
        if t == 200 or learner.stopped:
            break
        if t % 2 == 0:
            lower, upper = compute_bernoulli_bounds(means, counts, compute_heuristic_threshold(t, 0.1))
            order = np.argsort(-means, kind="stable")
            assert lower[learner.ask()] == pytest.approx(lower[order[:2]].min(), abs=1e-9)
            if upper[order[2:]].max() <= lower[order[:2]].min():  # The rule now raises its threshold.
                break
        else:
            assert upper[learner.ask()] == pytest.approx(upper[order[2:]].max(), abs=1e-9)
    assert learner.t > 20


def test_the_default_stop_is_proven_whatever_the_rules_threshold():
    learner = Learner(Bandit([1, 0]), None, LUCB("heuristic"), delta=0.1)
    assert learner.proven
    assert learner.stop.startswith("confidence intervals")


def test_lucb_returns_to_a_distant_arm_that_a_stricter_stop_needs(seed):
    """At a fixed threshold, arm 2 would get no pulls once its upper bound is below arm 1's mean."""
    study = simulate(Bandit([1, 0.8, -1]), None, LUCB("heuristic"), delta=0.1, runs=50, seed=seed)
    assert not study.censored.any()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"threshold": "bare"}, "threshold is 'bare'"), ({"pulls_per_round": 3}, "pulls_per_round")],
)
def test_invalid_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        LUCB(**options)

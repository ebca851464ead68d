"""Confidence bounds by scipy's root finder, and trajectories, for the tests of rules with free means."""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import rel_entr

from tstar.algorithms import Learner


def compute_bernoulli_divergence(mean, other):
    return rel_entr(mean, other) + rel_entr(1 - mean, 1 - other)


def compute_bernoulli_bounds(means, counts, threshold):
    """Return the arrays of lower and of upper bounds."""

    def solve_bound(mean, count, end):
        def compute_excess(other):
            return count * compute_bernoulli_divergence(mean, other) - threshold

        return round(end) if compute_excess(end) <= 0 else brentq(compute_excess, mean, end, xtol=1e-14)

    return [
        np.array([solve_bound(mean, count, end) for mean, count in zip(means, counts, strict=True)])
        for end in (1e-15, 1 - 1e-15)
    ]


def compute_heuristic_threshold(t, delta):
    return math.log((1 + math.log(t)) / delta)


def run_bernoulli_learner(learner, means, rng):
    """Yield t, the sample means and the counts after each pull, once every arm has been pulled."""
    sums = np.zeros(len(means))
    while not learner.stopped:
        arm = learner.ask()
        reward = float(rng.random() < means[arm])
        sums[arm] += reward
        learner.tell(reward)
        if learner.t >= len(means):
            yield learner.t, sums / learner.counts, learner.counts


def assert_pulls(bandit, query, rule, expected_arms, **options):
    """Assert the arms after the initial pulls, when each reward is its arm's mean. Return the learner."""
    learner = Learner(bandit, query, rule, **{"delta": 0.01} | options)
    for t, arm in enumerate([*range(bandit.n_arms), *expected_arms]):
        assert learner.ask() == arm, f"pull {t}"
        learner.tell(bandit.means[arm])
    return learner
